#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "output/views/views.h"

#include <ctype.h>
#include <stdlib.h>

/* As in "2 faster and 1 unclear"; empty if nothing is compared. */
static char *tally(const json_t *rows)
{
    static const enum verdict order[] = {VERDICT_FASTER, VERDICT_SLOWER, VERDICT_SAME,
                                         VERDICT_UNCLEAR};
    json_t *parts = json_array();
    for (const enum verdict *verdict = order; verdict < order + LENGTH(order); verdict++) {
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(rows); i++)
            count += record_is(json_array_get(rows, i), "verdict", verdict_name(*verdict));
        if (count)
            json_array_append_new(parts, json_sprintf("%zu %s%s", count,
                                                      *verdict == VERDICT_SAME ? "the " : "",
                                                      verdict_name(*verdict)));
    }
    char *text = view_listed(parts, " and ");
    json_decref(parts);
    return text;
}

/* The row with the largest `sign` times `key`, among those of a verdict, or all for NULL. */
static const json_t *extreme(const json_t *rows, const char *key, double sign, const char *verdict)
{
    const json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (record_has(row, key) && (!verdict || record_is(row, "verdict", verdict)) &&
            !(sign * record_real(row, key) <= sign * record_real(found, key)))
            found = row;
    }
    return found;
}

static void add_extreme(char **text, const struct page *page, const json_t *varying,
                        const char *what, const json_t *row)
{
    if (!row)
        return;
    char *speedup = view_interval(row_interval(row, "speedup"), "");
    text_add(text, " ", "The largest %s is a speedup of %s, in row %zu", what, speedup,
             record_count(row, "id"));
    for (size_t i = 0; i < json_array_size(varying); i++) {
        char *value = page_cell(page, row, array_text(varying, i));
        text_add(text, i ? " " : ", with ", "%s=%s", array_text(varying, i), value);
        free(value);
    }
    text_add(text, "", ".");
    free(speedup);
}

/* As in "1.20 to 5.31 microseconds an operation". NULL if nothing was measured. */
static char *range(const struct experiment *experiment, const json_t *rows)
{
    const char *key = experiment->metrics[0].name;
    const json_t *least = extreme(rows, key, -1, NULL);
    const json_t *most = extreme(rows, key, 1, NULL);
    if (!least)
        return NULL;
    char *text = text_copy(text_number(record_real(least, key)).text);
    if (most != least)
        text_add(&text, " to ", "%s", text_number(record_real(most, key)).text);
    text_add(&text, " ", "%s", experiment->main_label);
    return text;
}

void view_headline(const struct experiment *experiment, struct page *page, const char *baseline)
{
    const json_t *rows = record_get(page->result, "rows");
    json_t *varying = view_varying_axes(experiment, rows);
    char *axes = view_listed(varying, " and ");
    char *counts = tally(baseline ? rows : NULL);
    char *span = range(experiment, rows);
    page->title = text_format("%s%s%s", experiment->main_label, *axes ? " by " : "", axes);
    const char *drawn = page->request.y ? view_meaning(experiment, page->request.y) : NULL;
    char *title = drawn              ? text_format("%s%s%s", drawn, *axes ? " by " : "", axes)
                  : span && !*counts ? text_format("%s%s%s", span, *axes ? ", by " : "", axes)
                                     : text_copy(page->title);
    if (*counts)
        text_add(&title, ". ", "Against %s: %s", baseline, counts);
    *title = (char)toupper((unsigned char)*title);
    view_plot(experiment, page, title);
    free(span);
    free(counts);
    free(axes);
    json_decref(varying);
}

void view_outcome(const struct experiment *experiment, struct page *page, const char *baseline)
{
    view_headline(experiment, page, baseline);
    const json_t *rows = record_get(page->result, "rows");
    json_t *varying = view_varying_axes(experiment, rows);
    char *counts = tally(baseline ? rows : NULL);
    char *span = range(experiment, rows);
    char *text = span ? text_format("The result is %s.", span) : text_copy("No case was measured.");
    if (*counts) {
        text_add(&text, " ", "Compared with %s, the verdicts are: %s.", baseline, counts);
        add_extreme(&text, page, varying, "gain",
                    extreme(rows, "speedup", 1, verdict_name(VERDICT_FASTER)));
        add_extreme(&text, page, varying, "loss",
                    extreme(rows, "speedup", -1, verdict_name(VERDICT_SLOWER)));
    }
    page->concluding = true;
    if (page->is_report || (*counts && !page->columns_chosen))
        page_text(page, "%s", text);
    page->concluding = false;
    free(text);
    free(span);
    free(counts);
    json_decref(varying);
}
