#include "view/plot.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "view/axes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A word such as `max` stands at the number that it came to. */
static const char *position_key(const struct experiment *experiment, const char *column)
{
    const struct option_spec *axis = option_find(experiment->axes, column);
    return axis && axis->resolved_as ? axis->resolved_as : column;
}

static size_t distinct_numbers(const json_t *rows, const char *key)
{
    json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const double value = record_real(json_array_get(rows, i), key);
        if (!isnan(value))
            json_object_set_new(seen, text_number(value).text, json_null());
    }
    const size_t count = json_object_size(seen);
    json_decref(seen);
    return count;
}

/* Lines need three points to be worth more than bars. NULL if no axis has them. */
static const char *longest_axis(const struct experiment *experiment, const json_t *rows)
{
    const char *longest = NULL;
    size_t most = 2;
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        const size_t count =
            rows_vary(rows, name) ? distinct_numbers(rows, position_key(experiment, name)) : 0;
        if (count > most) {
            most = count;
            longest = name;
        }
    }
    return longest;
}

/* A new array: the axis, with those of its shorthand if they equal it in every row. */
static json_t *moving_together(const struct experiment *experiment, const json_t *rows,
                               const char *axis)
{
    const struct option_spec *shorthand = experiment_shorthand(experiment, axis);
    json_t *group = value_of_spaced(shorthand ? shorthand->stands_for : axis);
    bool equal = true;
    for (size_t i = 0; shorthand && i < json_array_size(rows); i++)
        for (size_t member = 0; member < json_array_size(group); member++)
            equal = equal && record_real(json_array_get(rows, i), array_text(group, member)) ==
                                 record_real(json_array_get(rows, i), axis);
    if (equal)
        return group;
    json_decref(group);
    return value_of_spaced(axis);
}

static char *title_of(const struct experiment *experiment, const json_t *rows)
{
    char *title = text_format("gemmfault %s:", experiment->name);
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        const json_t *value = json_object_get(json_array_get(rows, 0), name);
        json_t *usual = option_default(*axis);
        char *text = value_text(value);
        const bool always = experiment->titled && text_among(name, experiment->titled);
        if (*text && !rows_vary(rows, name) && (always || !json_equal(value, usual)))
            text_add(&title, " ", "%s=%s", name, text);
        free(text);
        json_decref(usual);
    }
    return title;
}

void view_bars(const struct experiment *experiment, struct page *page, json_t *names)
{
    page->plot = (struct plot){
        .title = title_of(experiment, record_get(page->result, "rows")),
        .subtitle = "Medians of trials; whiskers are 95% intervals",
        .rows = json_incref(record_get(page->result, "rows")),
        .value = experiment->metrics[0].name,
        .label = experiment->main_label,
        .phases = value_of_spaced(experiment->phases),
        .names = names,
    };
}

void view_plot(const struct experiment *experiment, struct page *page)
{
    const json_t *rows = record_get(page->result, "rows");
    view_bars(experiment, page, view_varying_axes(experiment, rows));
    const char *request = page->plot_request ? page->plot_request : "";
    const char *axis =
        *request ? view_column_of(experiment, request) : longest_axis(experiment, rows);
    if (axis && strcmp(axis, PLOT_BARS) != 0) {
        page->plot.x = position_key(experiment, axis);
        page->plot.along = moving_together(experiment, rows, axis);
    }
}
