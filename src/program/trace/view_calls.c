#include "program/trace/tracing.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <stdlib.h>

enum { LINES_MOST = 10 };

static void view_shapes(const json_t *settings, struct page *page, json_t *rows)
{
    json_t *columns = value_of_spaced("id routine n m k beta calls seconds fresh faults");
    json_t *lines = json_array();
    json_t *looks = json_object();
    bool only_counted = false;
    for (size_t i = 0; i < json_array_size(rows) && i < LINES_MOST; i++) {
        json_t *line = json_copy(json_array_get(rows, i));
        only_counted = only_counted || !record_has(line, "total_seconds");
        record_set_real(line, "seconds", record_real(line, "total_seconds"));
        record_set_real(line, "fresh", record_real(line, "fresh_calls"));
        record_set_real(line, "faults", record_real(line, "total_faults"));
        json_array_append_new(lines, line);
        char *look =
            text_format("%s %g %g %g %g", record_text(line, "routine"), record_real(line, "n"),
                        record_real(line, "m"), record_real(line, "k"), record_real(line, "beta"));
        json_object_set_new(looks, look, json_null());
        free(look);
    }
    /* Further axes only where lines would otherwise look the same. */
    json_t *telling = value_of_spaced(
        json_object_size(looks) < json_array_size(lines) ? "layout trans pad blas" : "");
    json_decref(looks);
    for (size_t i = 0; i < json_array_size(telling); i++)
        if (rows_vary(rows, array_text(telling, i)))
            json_array_append(columns, json_array_get(telling, i));
    if (rows_first_with(lines, "batch"))
        json_array_insert_new(columns, 5, json_string("batch"));
    if (rows_first_with(lines, "caller"))
        json_array_append_new(columns, json_string("caller"));
    page_table(page, json_incref(columns), lines);
    if (json_array_size(rows) > LINES_MOST)
        page_text(page, "%zu more shapes are in the other formats.",
                  json_array_size(rows) - LINES_MOST);
    if (only_counted)
        page_text(page, "Calls with an output under %s and little work are only counted (-).",
                  text_size(record_real(settings, "min_size")).text);
    json_decref(telling);
    json_decref(lines);
    json_decref(columns);
}

static void view_unseen(const json_t *routines, struct page *page)
{
    char *names = NULL;
    for (size_t i = 0; i < json_array_size(routines); i++)
        text_add(&names, ", ", "%s", array_text(routines, i));
    if (names)
        page_text(
            page,
            "The program or its libraries can also call %s. Such calls are not listed, but their "
            "faults count at the sites.",
            names);
    free(names);
}

void view_calls(const struct tracing *tracing, struct page *page)
{
    const struct calls *calls = &tracing->calls;
    json_t *rows = record_get(page->result, "rows");
    if (json_array_size(rows)) {
        page_heading(page, "BLAS calls");
        view_shapes(record_get(page->result, "settings"), page, rows);
    } else {
        page_text(page, "No BLAS call was seen.");
    }
    const json_t *summary = record_get(page->result, "summary");
    if (!isnan(calls->seconds))
        page_text(page, "Measured calls took %s s, %s%% of the whole run, and %s faults.",
                  text_number(calls->seconds).text,
                  text_number(100 * record_real(summary, "call_share")).text,
                  text_number(calls->faults).text);
    if (page->table_chosen)
        view_unseen(record_get(summary, "unseen_routines"), page);
}
