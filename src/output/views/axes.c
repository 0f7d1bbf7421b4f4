#include "output/views/views.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <stdlib.h>
#include <string.h>

/* One word, such as auto, can come to several numbers. */
static bool varies(const json_t *rows, const struct option_spec *axis)
{
    return rows_vary(rows, axis->name) || (axis->resolved_as && rows_vary(rows, axis->resolved_as));
}

json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows)
{
    json_t *names = json_array();
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (varies(rows, *axis))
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
        if (!record_has(row, name) || varies(rows, *axis) || !(all || tells))
            continue;
        char *value =
            (*axis)->resolved_as ? page_cell(page, row, name) : value_text(record_get(row, name));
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

json_t *view_rows_for(const struct page *page, const char *key)
{
    const json_t *all = record_get(page->result, "rows");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (strcmp(key, "speedup") != 0 || record_has(json_array_get(all, i), "baseline_id"))
            json_array_append(rows, json_array_get(all, i));
    return rows;
}

const char *view_meaning(const struct experiment *experiment, const char *key)
{
    return strcmp(key, experiment->metrics[0].name) == 0 ? experiment->main_label : key;
}
