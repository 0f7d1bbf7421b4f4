#include "view/compare.h"

#include "base/record.h"
#include "base/text.h"
#include "view/axes.h"
#include "view/plot.h"
#include "view/table.h"

#include <stdlib.h>
#include <string.h>

static void add_column(json_t *columns, const char *prefix, const char *name)
{
    json_array_append_new(columns, json_sprintf("%s%s", prefix, name));
}

/* Copies a field of the first side's row into a line, as base_FIELD. */
static void copy_from_base(json_t *line, const json_t *base, const char *name)
{
    char *key = text_format("base_%s", name);
    json_object_set(line, key, json_object_get(base, name));
    free(key);
}

static void view_joined(const struct experiment *experiment, const json_t *across,
                        struct page *page)
{
    const json_t *rows = json_object_get(page->result, "rows");
    const char *metric = experiment->metrics[0].name;
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!record_has(json_array_get(rows, i), "baseline_id"))
            continue;
        json_t *line = json_copy(json_array_get(rows, i));
        const json_t *base = json_array_get(rows, record_count(line, "baseline_id") - 1);
        copy_from_base(line, base, metric);
        for (size_t a = 0; a < json_array_size(across); a++)
            copy_from_base(line, base, array_text(across, a));
        json_array_append_new(lines, line);
    }
    json_t *columns = json_pack("[s]", "id");
    json_t *varying = view_varying_axes(experiment, rows);
    for (size_t i = 0; i < json_array_size(varying); i++) {
        if (array_holds(across, array_text(varying, i)))
            add_column(columns, "base_", array_text(varying, i));
        add_column(columns, "", array_text(varying, i));
    }
    if (json_array_size(json_object_get(page->result, "sides")) > 2)
        add_column(columns, "", "side");
    add_column(columns, "base_", metric);
    add_column(columns, "", metric);
    json_t *tail = value_of_spaced("speedup speedup_interval verdict");
    json_array_extend(columns, tail);
    if (json_array_size(lines)) {
        view_constants(experiment, page, rows);
        page_table(page, json_incref(page->columns_chosen ? page->columns : columns),
                   page->columns_chosen ? json_object_get(page->result, "rows") : lines);
        page_text(page, "A speedup above 1 is better than side 1, whose figure is base_%s.",
                  metric);
    }
    view_reasons(page, rows);
    json_decref(tail);
    json_decref(varying);
    json_decref(columns);
    json_decref(lines);
}

static void view_unmatched(const struct experiment *experiment, struct page *page)
{
    json_t *unmatched = json_object_get(page->result, "unmatched");
    if (!json_array_size(unmatched))
        return;
    json_t *everything = json_copy(unmatched);
    json_array_extend(everything, json_object_get(page->result, "rows"));
    json_t *columns = view_varying_axes(experiment, everything);
    json_array_insert_new(columns, 0, json_string("source"));
    add_column(columns, "", "missing_from");
    page_heading(page, "Unmatched rows");
    page_table(page, columns, unmatched);
    json_decref(everything);
}

static void view_differences(struct page *page)
{
    const json_t *differences = json_object_get(page->result, "differences");
    if (!json_array_size(differences))
        page_text(page, "The machines' settings and the BLAS are the same on every side.");
    const char *source = NULL;
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *difference = json_array_get(differences, i);
        if (!source || !record_is(difference, "source", source)) {
            source = record_text(difference, "source");
            char *heading = text_format("From side 1 to %s", source);
            page_heading(page, heading);
            free(heading);
        }
        char *before = cell_text(json_object_get(difference, "baseline"));
        char *after = cell_text(json_object_get(difference, "value"));
        page_fact(page, record_text(difference, "key"), "'%s' became '%s'", before, after);
        free(after);
        free(before);
    }
}

static void view_bisect(struct page *page, const json_t *bisect)
{
    char *candidates = value_command(json_object_get(bisect, "candidates"));
    page_heading(page, "Bisection");
    page_fact(page, record_text(bisect, "outcome"), "%s", record_text(bisect, "reason"));
    page_fact(page, record_has(bisect, "mitigation") ? "mitigation" : "candidates", "%s",
              *candidates ? candidates : "none");
    free(candidates);
    if (record_has(bisect, "row_id"))
        page_fact(page, "judged on", "the case of row %zu", record_count(bisect, "row_id"));
    if (*record_text(bisect, "next_parameters")) {
        page_text(page, "Boot once with these kernel parameters, which lower security, save the "
                        "same run, and compare all the files again:");
        page_code(page, record_text(bisect, "next_parameters"));
    } else if (record_has(bisect, "next_parameters")) {
        page_text(page, "Boot with the default parameters, save the same run, and compare all the "
                        "files again.");
    }
}

void view_compare(const struct experiment *experiment, const json_t *across, struct page *page)
{
    const json_t *sides = json_object_get(page->result, "sides");
    for (size_t i = 0; i < json_array_size(sides); i++) {
        const json_t *side = json_array_get(sides, i);
        const json_t *machine = json_object_get(side, "machine");
        char *label = text_format("side %zu", i + 1);
        page_fact(page, label, "%s: %zu run%s on %s, %s, Linux %s", record_text(side, "source"),
                  record_count(side, "runs"), record_count(side, "runs") == 1 ? "" : "s",
                  record_text(machine, "host"), record_text(machine, "cpu"),
                  record_text(machine, "kernel"));
        free(label);
    }
    view_joined(experiment, across, page);
    view_unmatched(experiment, page);
    if (record_has(page->result, "bisect"))
        view_bisect(page, json_object_get(page->result, "bisect"));
    else
        view_differences(page);
    view_plot(experiment, page);
    json_array_append_new(page->plot.names, json_string("source"));
}
