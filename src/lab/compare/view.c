#include "lab/compare/comparison.h"

#include "base/record.h"
#include "base/text.h"
#include "output/views/views.h"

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

static void view_joined(const struct comparison *comparison, struct page *page)
{
    const struct experiment *experiment = comparison->question->experiment;
    const json_t *across = comparison->question->across;
    const json_t *rows = record_get(page->result, "rows");
    const char *metric = experiment->metrics[0].name;
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const size_t baseline = comparison->join.matched[i].baseline;
        if (baseline == NO_CASE)
            continue;
        json_t *line = json_copy(json_array_get(rows, i));
        const json_t *base = json_array_get(rows, baseline);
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
    if (comparison->question->count > 2)
        add_column(columns, "", "side");
    add_column(columns, "base_", metric);
    add_column(columns, "", metric);
    json_t *tail = value_of_spaced("speedup speedup_interval verdict");
    json_array_extend(columns, tail);
    if (json_array_size(lines)) {
        view_constants(experiment, page, rows);
        page_table(page, json_incref(page->columns_chosen ? page->columns : columns),
                   page->columns_chosen ? record_get(page->result, "rows") : lines);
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
    json_t *unmatched = record_get(page->result, "unmatched");
    if (!json_array_size(unmatched))
        return;
    json_t *everything = json_copy(unmatched);
    json_array_extend(everything, record_get(page->result, "rows"));
    json_t *columns = view_varying_axes(experiment, everything);
    json_array_insert_new(columns, 0, json_string("source"));
    add_column(columns, "", "missing_from");
    page_heading(page, "Unmatched rows");
    page_table(page, columns, unmatched);
    json_decref(everything);
}

static void view_differences(const struct comparison *comparison, struct page *page)
{
    const struct differences *differences = &comparison->between;
    if (!differences->count)
        page_text(page, "The machines' settings and the BLAS are the same on every side.");
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        if (i == 0 || difference->side != differences->items[i - 1].side) {
            char *heading = text_format("From side 1 to %s",
                                        comparison->question->sides[difference->side].name);
            page_heading(page, heading);
            free(heading);
        }
        char *before = cell_text(difference->before);
        char *after = cell_text(difference->after);
        page_fact(page, difference->key, "'%s' became '%s'", before, after);
        free(after);
        free(before);
    }
}

static void view_bisection(const struct bisection *bisection, struct page *page)
{
    char *candidates = set_text(bisection->candidates, false);
    char *parameters = set_text(bisection->next_off, true);
    page->concluding = true;
    page_heading(page, "Bisection");
    page_fact(page, bisect_outcome_name(bisection->outcome), "%s", bisection->reason);
    page_fact(page, bisection->outcome == BISECT_FOUND ? "mitigation" : "candidates", "%s",
              *candidates ? candidates : "none");
    if (bisection->judged_on != NO_CASE)
        page_fact(page, "judged on", "the case of row %zu", bisection->judged_on + 1);
    if (bisection->next_off) {
        page_text(page, "Boot once with these kernel parameters, which lower security, save the "
                        "same run, and compare all the files again:");
        page_code(page, parameters);
    } else if (bisection->boots_again) {
        page_text(page, "Boot with the default parameters, save the same run, and compare all the "
                        "files again.");
    }
    page->concluding = false;
    free(parameters);
    free(candidates);
}

void view_comparison(const struct comparison *comparison, struct page *page)
{
    const struct comparison_question *question = comparison->question;
    for (size_t i = 0; i < question->count; i++) {
        const struct side *side = &question->sides[i];
        const json_t *machine = plan_machine(side->plans[0]);
        char *label = text_format("side %zu", i + 1);
        page_fact(page, label, "%s: %zu run%s on %s%s%s, Linux %s", side->name, side->count,
                  side->count == 1 ? "" : "s", record_text(machine, "host"),
                  record_has(machine, "host") ? ", " : "", record_text(machine, "cpu"),
                  record_text(machine, "kernel"));
        free(label);
    }
    view_joined(comparison, page);
    view_unmatched(question->experiment, page);
    if (question->bisect)
        view_bisection(&comparison->bisection, page);
    else
        view_differences(comparison, page);
    view_outcome(question->experiment, page, "side 1");
    json_array_append_new(page->plot.names, json_string("source"));
}
