#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "engine/table.h"
#include "output/views/views.h"

#include <stdlib.h>
#include <string.h>

struct down_axis {
    const char *name;
    double changes; /* From one row to the next. */
};

static double changes_of(const void *axis)
{
    return ((const struct down_axis *)axis)->changes;
}

/* A new array of the other axes that vary, the slowest first. */
static json_t *axes_down(const struct experiment *experiment, const json_t *rows,
                         const json_t *across)
{
    json_t *varying = view_varying_axes(experiment, rows);
    struct down_axis *axes = heap_array(json_array_size(varying), sizeof *axes);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(varying); i++) {
        const char *name = array_text(varying, i);
        bool is_across = false;
        for (size_t a = 0; a < json_array_size(across); a++)
            is_across |= experiment_sets(experiment, array_text(across, a), name);
        if (is_across)
            continue;
        axes[count].name = name;
        for (size_t row = 1; row < json_array_size(rows); row++)
            axes[count].changes +=
                !json_equal(json_object_get(json_array_get(rows, row), name),
                            json_object_get(json_array_get(rows, row - 1), name));
        count++;
    }
    sort_by(axes, count, sizeof *axes, changes_of, ASCENDING);
    json_t *down = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(down, json_string(axes[i].name));
    free(axes);
    json_decref(varying);
    return down;
}

/* Scripts get the axes too, and the values as they were typed. */
static char *values_text(const struct experiment *experiment, const struct page *page,
                         const json_t *row, const json_t *axes, bool for_people)
{
    char *text = text_copy("");
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *column = experiment_column_of(experiment, array_text(axes, i));
        char *value =
            for_people ? page_cell(page, row, column) : value_text(json_object_get(row, column));
        if (for_people)
            text_add(&text, ", ", "%s", value);
        else
            text_add(&text, " ", "%s=%s", array_text(axes, i), value);
        free(value);
    }
    return text;
}

static json_t *cell_for_people(const json_t *row, const char *key, bool with_speedup)
{
    if (!row_is_ok(row))
        return json_string(record_text(row, "status"));
    const char *doubt = record_is(row, "verdict", verdict_name(VERDICT_UNCLEAR)) ? "?" : "";
    char *text = cell_text(json_object_get(row, key));
    if (strcmp(key, "speedup") == 0)
        text_add(&text, "", "%s", doubt);
    else if (with_speedup && record_has(row, "speedup"))
        text_add(&text, " ", "(%sx%s)", text_number(record_real(row, "speedup")).text, doubt);
    return value_taking_text(text);
}

/* The line for a row's cell. A case that occurs again gets a further one. */
static json_t *line_for(json_t *lines, const char *place, const char *column, const json_t *row,
                        json_t *table)
{
    json_t *alike = array_under(lines, place);
    for (size_t i = 0; i < json_array_size(alike); i++)
        if (!json_object_get(json_array_get(alike, i), column))
            return json_array_get(alike, i);
    json_t *line = json_object();
    const json_t *down = record_get(table, "down");
    for (size_t i = 0; i < json_array_size(down); i++)
        json_object_set(line, array_text(down, i), json_object_get(row, array_text(down, i)));
    json_array_append(alike, line);
    json_array_append_new(record_get(table, "rows"), line);
    return line;
}

static const char *cell_key(const struct experiment *experiment, const struct page *page)
{
    return page->request.y ? page->request.y : experiment->metrics[0].name;
}

json_t *view_pivot_table(const struct experiment *experiment, const struct page *page,
                         bool for_people)
{
    json_t *rows = view_rows_for(page, cell_key(experiment, page));
    json_t *down = axes_down(experiment, rows, page->request.pivot);
    json_t *table = json_pack("{so so s[]}", "down", down, "columns", json_copy(down), "rows");
    json_t *lines = json_object();
    json_t *columns = json_object();
    const char *key = cell_key(experiment, page);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        char *place = values_text(experiment, page, row, down, false);
        char *column = values_text(experiment, page, row, page->request.pivot, for_people);
        json_t *line = line_for(lines, place, column, row, table);
        for (size_t axis = 0; for_people && axis < json_array_size(down); axis++)
            if (!json_is_number(json_object_get(row, array_text(down, axis))))
                json_object_set_new(
                    line, array_text(down, axis),
                    value_taking_text(page_cell(page, row, array_text(down, axis))));
        json_object_set_new(line, column,
                            for_people ? cell_for_people(row, key, !page->request.y)
                                       : json_incref(json_object_get(row, key)));
        if (!json_object_get(columns, column))
            json_array_append_new(record_get(table, "columns"), json_string(column));
        json_object_set_new(columns, column, json_true());
        free(column);
        free(place);
    }
    json_decref(columns);
    json_decref(lines);
    json_decref(rows);
    return table;
}

void view_pivot(const struct experiment *experiment, struct page *page)
{
    const json_t *rows = record_get(page->result, "rows");
    view_constants(experiment, page, rows);
    json_t *table = view_pivot_table(experiment, page, true);
    page_table(page, json_incref(record_get(table, "columns")), record_get(table, "rows"));
    page_table_keys(page, json_array_size(record_get(table, "down")));
    json_decref(table);
    const char *key = cell_key(experiment, page);
    const bool compared = rows_first_with(rows, "speedup") != NULL;
    char *across = view_listed(page->request.pivot, " and ");
    page_text(page, "The columns are by %s. Each cell has %s%s.%s", across,
              view_meaning(experiment, key),
              compared && !page->request.y ? ", and then any speedup" : "",
              compared && (!page->request.y || strcmp(key, "speedup") == 0)
                  ? " One that is unclear has a question mark."
                  : "");
    free(across);
    view_reasons(page, rows);
}
