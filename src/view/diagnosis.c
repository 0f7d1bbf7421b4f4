#include "view/diagnosis.h"

#include "base/record.h"
#include "base/text.h"
#include "diagnose/finding.h"
#include "diagnose/remedy.h"
#include "engine/table.h"
#include "view/machine.h"
#include "view/run.h"
#include "view/table.h"

#include <math.h>
#include <stdlib.h>

static void view_cost(const struct evidence *evidence, struct page *page)
{
    const json_t *given = evidence->given;
    const json_t *resident = evidence_row(evidence, "resident");
    json_t *cost = json_pack("{so so}", "given_ms", value_of_real(record_real(given, "ms")),
                             "resident_ms", value_of_real(record_real(resident, "ms")));
    row_set_interval(cost, "slowdown", evidence_speedup(evidence, resident));
    json_object_set_new(page->result, "cost", cost);

    char *description = view_gemm_case(given);
    page_fact(page, "case", "%s", description);
    free(description);
    view_blas(page, given);
    char *slowdown = view_interval(evidence_speedup(evidence, resident), " times as slow");
    if (resident)
        page_fact(page, "cost", "%s ms a call, %s ms on resident memory: %s",
                  text_number(record_real(given, "ms")).text,
                  text_number(record_real(resident, "ms")).text, slowdown);
    else
        page_fact(page, "cost", "%s ms a call%s", text_number(record_real(given, "ms")).text,
                  record_is(given, "start", "resident") ? ", on resident memory as given" : "");
    free(slowdown);
    if (text_among(record_text(given, "alloc"), "arena mmap shm") &&
        record_is(given, "start", "fresh"))
        page_fact(page, "assumed",
                  "every output is fresh, the worst case; a program's malloc may not fault (--like "
                  "numpy)");
    else
        page_fact(
            page, "assumed",
            "each output is freed before the next; one that is always fresh is the worst case");
}

static void view_findings(const json_t *findings, struct page *page)
{
    page_heading(page, "Findings, largest first");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const json_t *roles = json_object_get(finding, "cost_roles");
        const size_t rank = record_count(finding, "rank");
        char *text = NULL;
        if (rank) {
            char *cost = view_interval(row_interval(finding, "cost_ms"), " ms a call");
            const bool tied = i && rank == record_count(json_array_get(findings, i - 1), "rank");
            text_add(&text, "", "%s, from '%s' less '%s'%s.", cost, array_text(roles, 0),
                     array_text(roles, 1), tied ? "; a tie with the above" : "");
            free(cost);
        }
        text_add(&text, " ", "%s", record_text(finding, "summary"));
        page_fact(page, record_text(finding, "code"), "%s", text);
        free(text);
    }
}

static void view_callers(const struct evidence *evidence, struct page *page)
{
    const json_t *processes = evidence_row(evidence, "callers-processes");
    if (plan_find_role(evidence->plan, "callers-threads") == NO_CASE ||
        finding_holds(&finding_allocator_lock, evidence))
        return;
    char *speedup = view_interval(row_interval(processes, "speedup"), " times");
    if (record_has(processes, "speedup"))
        page_text(page,
                  "As processes, %zu callers run %s as fast as they do as threads. To blame the "
                  "library's lock, that whole interval must be above %g, and its allocator alone "
                  "must slow down enough to explain it.",
                  record_count(processes, "callers"), speedup, 1 + plan_margin(evidence->plan));
    else
        page_text(page, "The library's lock could not be examined; --format json has the reason, "
                        "under controls.");
    free(speedup);
}

static void view_remedies(const json_t *remedies, struct page *page)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(remedies); i++) {
        json_t *line = json_copy(json_array_get(remedies, i));
        record_give_text(line, "remedy", value_command(json_object_get(line, "options")));
        record_set_real(line, "extra_mib", round(100 * record_real(line, "extra_mib")) / 100);
        const char *note = record_is(line, "name", "reuse") ? "floor; warm in cache"
                           : record_flag(line, "recycles")  ? "recycles; not fresh"
                                                            : "";
        record_set_text(line, "note", note);
        if (record_is(line, "verdict", "slower"))
            record_set_text(line, "verdict", "HARMFUL");
        json_array_append_new(lines, line);
    }
    if (json_array_size(lines))
        page_table(page, value_of_spaced("remedy speedup speedup_interval verdict extra_mib note"),
                   lines);
    json_decref(lines);
}

static void view_command(struct page *page, const char *lead, const char *before,
                         const json_t *words, const char *after)
{
    char *text = value_command(words);
    char *line = text_format("%s%s%s", before, text, after);
    page_lead(page, lead);
    page_code(page, line);
    free(line);
    free(text);
}

static void view_remedy(const struct evidence *evidence, const json_t *remedy, struct page *page)
{
    if (!record_has(remedy, "options")) {
        const json_t *tried = evidence_row(evidence, "confirm");
        char *speedup = view_interval(row_interval(tried, "speedup"), " times");
        if (record_has(tried, "speedup"))
            page_text(page, "No remedy is recommended: on fresh trials the most promising gave %s.",
                      speedup);
        else
            page_text(page, "No remedy is recommended: none that leaves the output fresh was shown "
                            "to be faster.");
        free(speedup);
        return;
    }
    char *options = value_command(json_object_get(remedy, "options"));
    char *speedup = view_interval(row_interval(remedy, "speedup"), " times faster");
    page_text(page, "Remedy: %s, on fresh trials %s.", options, speedup);
    free(speedup);
    free(options);
    if (json_array_size(json_object_get(remedy, "prefix"))) {
        view_command(page, "Start the program so:", "", json_object_get(remedy, "prefix"),
                     " PROGRAM");
        return;
    }
    page_lead(page, "In C:");
    page_code(page, record_text(remedy, "c"));
    page_lead(page, "In NumPy:");
    page_code(page, record_text(remedy, "numpy"));
    if (record_has(remedy, "fix"))
        view_command(page,
                     "In an unmodified program, as far as its alignment allows:", "gemmfault fix ",
                     json_object_get(remedy, "fix"), " -- PROGRAM");
}

static void add_limit(char **text, const json_t *boundary, const char *key, const char *side)
{
    if (record_has(boundary, key))
        text_add(text, " ", "It has stopped paying at %.0f.", record_real(boundary, key));
    else
        text_add(text, " ", "No %s limit was found among these values.", side);
}

static void view_boundary(const struct plan *plan, const json_t *boundary, struct page *page)
{
    if (!record_has(boundary, "axis")) {
        if (plan->settings.boundary)
            page_text(page, "Without a remedy there is no boundary to find.");
        return;
    }
    page_heading(page, "Boundary");
    page_table(page, value_of_spaced("value speedup speedup_interval pays"),
               json_object_get(boundary, "points"));
    char *text = text_format("The remedy pays (it is surely faster, and by over %g%% at the "
                             "median) at %s from %.0f to %.0f.",
                             100 * plan_margin(plan), record_text(boundary, "axis"),
                             record_real(boundary, "pays_from"), record_real(boundary, "pays_to"));
    add_limit(&text, boundary, "stops_below", "lower");
    add_limit(&text, boundary, "stops_above", "upper");
    page_text(page, "%s", text);
    free(text);
}

/* Controls are meant to misbehave, and some get few trials by design. */
static void keep_own_warnings(const struct evidence *evidence, json_t *result)
{
    json_t *warnings = json_object_get(result, "warnings");
    const json_t *own = json_object_get(evidence->given, "id");
    for (size_t i = json_array_size(warnings); own && i-- > 0;) {
        if (json_array_size(json_object_get(json_array_get(warnings, i), "rows")))
            json_array_remove(warnings, i);
    }
    if (own)
        json_decref(table_row(evidence->plan, (size_t)json_integer_value(own) - 1, false, result));
}

void view_diagnosis(const struct plan *plan, struct page *page)
{
    struct evidence evidence = evidence_gather(plan);
    json_t *result = page->result;
    keep_own_warnings(&evidence, result);
    json_object_set_new(result, "findings", findings_decide(&evidence));
    json_object_set_new(result, "remedies", remedies_rank(&evidence));
    json_object_set_new(result, "remedy", remedy_confirmed(&evidence));
    json_object_set_new(result, "boundary", remedy_boundary(&evidence));
    if (!evidence.given || page->columns_chosen) {
        view_table(plan, page);
    } else {
        view_cost(&evidence, page);
        view_findings(json_object_get(result, "findings"), page);
        view_callers(&evidence, page);
        view_remedies(json_object_get(result, "remedies"), page);
        view_remedy(&evidence, json_object_get(result, "remedy"), page);
        view_boundary(plan, json_object_get(result, "boundary"), page);
        page->plot_request = "bars";
        view_plot(plan->experiment, page);
        json_object_set_new(page->plot, "axes", json_pack("[s]", "role"));
    }
    evidence_free(&evidence);
}
