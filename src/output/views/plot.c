#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "output/views/views.h"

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

static void add_caption(struct page *page, char *text)
{
    if (text && *text)
        json_array_append_new(page->plot.captions, value_of_text(text));
    free(text);
}

void view_captions(const struct experiment *experiment, struct page *page, const char *method)
{
    const json_t *machine = record_get(page->result, "machine");
    char *where = text_copy(record_text(machine, "cpu"));
    if (record_has(machine, "cpus_usable"))
        text_add(&where, ", ", "%zu CPU%s", record_count(machine, "cpus_usable"),
                 record_count(machine, "cpus_usable") == 1 ? "" : "s");
    if (record_has(machine, "kernel"))
        text_add(&where, ", ", "Linux %s", record_text(machine, "kernel"));
    if (!page->plot.captions)
        page->plot.captions = json_array();
    add_caption(page, where);
    json_t *facts = json_object();
    if (experiment && experiment->summarise)
        experiment->summarise(record_get(page->result, "rows"), facts);
    const char *label;
    json_t *text;
    json_object_foreach (facts, label, text)
        add_caption(page, text_format("%s: %s", label, json_string_value(text)));
    json_decref(facts);
    add_caption(page, text_copy(method));
}

void view_bars(const struct experiment *experiment, struct page *page, char *title, json_t *rows,
               json_t *names)
{
    page->plot = (struct plot){
        .title = title,
        .captions = json_array(),
        .rows = rows,
        .value = experiment->metrics[0].name,
        .label = experiment->main_label,
        .phases = value_of_spaced(experiment->phases),
        .names = names,
    };
    add_caption(page, view_telling_axes(experiment, page, rows));
    view_captions(experiment, page, "Medians of trials; whiskers are 95% intervals");
}

/* How many times the longest bars of an axis's values differ; 0 unless each value has several. */
static double spread_along(const struct page *page, const char *axis)
{
    enum { PANELS_MOST = 6 };
    const json_t *rows = page->plot.rows;
    json_t *longest = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        char *value = page_cell(page, row, axis);
        json_object_set_new(longest, value,
                            value_of_real(fmax(value_real(json_object_get(longest, value)),
                                               record_real(row, page->plot.value))));
        free(value);
    }
    double least = INFINITY;
    double most = 0;
    const char *value;
    json_t *length;
    json_object_foreach (longest, value, length) {
        least = fmin(least, value_real(length));
        most = fmax(most, value_real(length));
    }
    const size_t count = json_object_size(longest);
    json_decref(longest);
    return count <= PANELS_MOST && 2 * count <= json_array_size(rows) ? most / least : 0;
}

/* Rows that are compared with one another stay on one scale, unless they differ in size. */
static const char *panel_axis(const struct experiment *experiment, const struct page *page)
{
    const char *baseline = record_text(record_get(page->result, "settings"), "baseline");
    const char *chosen = NULL;
    double widest = 4;
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        if (!array_holds(page->plot.names, name) ||
            (strcmp(name, baseline) == 0 && (*axis)->kind != OPTION_INTEGER))
            continue;
        const double spread = spread_along(page, name);
        if (spread > widest) {
            widest = spread;
            chosen = name;
        }
    }
    return chosen;
}

void view_plot(const struct experiment *experiment, struct page *page, char *title)
{
    const struct view_request *request = &page->request;
    const char *main_metric = experiment->metrics[0].name;
    const char *y = request->y ? request->y : main_metric;
    json_t *rows = view_rows_for(page, y);
    view_bars(experiment, page, title, rows, view_varying_axes(experiment, rows));
    struct plot *plot = &page->plot;
    if (rows_vary(rows, FILE_COLUMN))
        json_array_append_new(plot->names, json_string(FILE_COLUMN));
    plot->value = y;
    plot->label = view_meaning(experiment, y);
    plot->is_ratio = strcmp(y, "speedup") == 0;
    if (strcmp(y, main_metric) != 0)
        json_array_clear(plot->phases);
    const char *axis =
        request->x ? experiment_column_of(experiment, request->x) : longest_axis(experiment, rows);
    if (axis && strcmp(axis, PLOT_BARS) != 0) {
        plot->x = position_key(experiment, axis);
        plot->along = moving_together(experiment, rows, axis);
    }
    if (request->panels)
        plot->panels = experiment_column_of(experiment, request->panels);
    else if (!plot->x && !plot->is_ratio)
        plot->panels = panel_axis(experiment, page);
}
