#include "output/views/views.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <stdlib.h>
#include <string.h>

json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows)
{
    json_t *names = json_array();
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (rows_vary(rows, (*axis)->name))
            json_array_append_new(names, json_string((*axis)->name));
    return names;
}

static char *constant_axes(const struct experiment *experiment, const struct page *page,
                           const json_t *rows, bool all)
{
    char *text = text_copy("");
    const json_t *row = json_array_get(rows, 0);
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        json_t *usual = option_default(*axis);
        const bool tells = !json_equal(record_get(row, name), usual) || (*axis)->resolved_as ||
                           (experiment->titled && text_among(name, experiment->titled));
        json_decref(usual);
        if (!record_has(row, name) || rows_vary(rows, name) || !(all || tells))
            continue;
        char *value = (*axis)->resolved_as && !rows_vary(rows, (*axis)->resolved_as)
                          ? page_cell(page, row, name)
                          : value_text(record_get(row, name));
        text_add(&text, " ", "%s=%s", name, value);
        free(value);
    }
    return text;
}

char *view_constant_axes(const struct experiment *experiment, const struct page *page,
                         const json_t *rows)
{
    return constant_axes(experiment, page, rows, true);
}

char *view_telling_axes(const struct experiment *experiment, const struct page *page,
                        const json_t *rows)
{
    return constant_axes(experiment, page, rows, false);
}

const char *view_column_of(const struct experiment *experiment, const char *name)
{
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const struct option_spec *shorthand = experiment_shorthand(experiment, (*axis)->name);
        if (shorthand && strcmp(shorthand->name, name) == 0)
            return (*axis)->name;
    }
    return name;
}
