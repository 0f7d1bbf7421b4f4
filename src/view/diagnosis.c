#include "view/diagnosis.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "view/machine.h"
#include "view/plot.h"
#include "view/run.h"
#include "view/table.h"

#include <math.h>
#include <stdlib.h>

static void view_cost(const struct diagnosis *diagnosis, struct page *page)
{
    char *description = view_gemm_case(diagnosis->given->row);
    page_fact(page, "case", "%s", description);
    free(description);
    view_blas(page, diagnosis->given->row);
    char *slowdown = view_interval(diagnosis->cost.ratio, " times as slow");
    if (!isnan(diagnosis->cost.second))
        page_fact(page, "cost", "%s ms a call, %s ms on resident memory: %s",
                  text_number(diagnosis->cost.first).text, text_number(diagnosis->cost.second).text,
                  slowdown);
    else
        page_fact(page, "cost", "%s ms a call%s", text_number(diagnosis->cost.first).text,
                  diagnosis->given->resident ? ", on resident memory as given" : "");
    free(slowdown);
    page_fact(
        page, "assumed", "%s",
        diagnosis->worst_case
            ? "every output is fresh, the worst case; a program's malloc may not fault (--like "
              "numpy)"
            : "each output is freed before the next; one that is always fresh is the worst case");
}

static void view_findings(const struct diagnosis *diagnosis, struct page *page)
{
    page_heading(page, "Findings, largest first");
    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        const struct finding *finding = &diagnosis->findings[i];
        char *text = NULL;
        if (finding->rank) {
            char *cost = view_interval(finding->cost, " ms a call");
            const bool tied = i && finding->rank == diagnosis->findings[i - 1].rank;
            text_add(&text, "", "%s, from '%s' less '%s'%s.", cost, role_name(finding->slow->role),
                     role_name(finding->fast->role), tied ? "; a tie with the above" : "");
            free(cost);
        }
        text_add(&text, " ", "%s", finding->summary);
        page_fact(page, finding->rule->code, "%s", text);
        free(text);
    }
}

static void view_callers(const struct diagnosis *diagnosis, struct page *page)
{
    char *speedup = view_interval(diagnosis->processes->speedup, " times");
    if (diagnosis->lock == LOCK_NOT_BLAMED)
        page_text(page,
                  "As processes, %.0f callers run %s as fast as they do as threads. To blame the "
                  "library's lock, that whole interval must be above %g, and its allocator alone "
                  "must slow down enough to explain it.",
                  diagnosis->processes->callers, speedup, 1 + diagnosis->evidence.margin);
    else if (diagnosis->lock == LOCK_NOT_EXAMINED)
        page_text(page, "The library's lock could not be examined; --format json has the reason, "
                        "under controls.");
    free(speedup);
}

static json_t *remedy_line(const struct remedy *remedy)
{
    json_t *line = json_object();
    record_give_text(line, "remedy", value_command(remedy->options));
    row_set_interval(line, "speedup", remedy->reading->speedup);
    record_set_text(line, "verdict",
                    remedy->verdict == VERDICT_SLOWER ? "HARMFUL" : verdict_name(remedy->verdict));
    record_set_real(line, "extra_mib", round(100 * remedy->extra_mib) / 100);
    if (remedy->is_floor)
        record_set_text(line, "note", "floor; warm in cache");
    else
        record_set_text(line, "note", remedy->recycles ? "recycles; not fresh" : "");
    return line;
}

static void view_remedies(const struct diagnosis *diagnosis, struct page *page)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < diagnosis->remedy_count; i++)
        json_array_append_new(lines, remedy_line(&diagnosis->remedies[i]));
    if (diagnosis->remedy_count)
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

static void view_no_remedy(const struct diagnosis *diagnosis, struct page *page)
{
    char *speedup = view_interval(diagnosis->fresh_speedup, " times");
    if (!isnan(diagnosis->fresh_speedup.middle))
        page_text(page, "No remedy is recommended: on fresh trials the most promising gave %s.",
                  speedup);
    else
        page_text(page, "No remedy is recommended: none that leaves the output fresh was shown "
                        "to be faster.");
    free(speedup);
}

static void view_remedy(const struct remedy *remedy, struct page *page)
{
    char *options = value_command(remedy->options);
    char *speedup = view_interval(remedy->reading->speedup, " times faster");
    page_text(page, "Remedy: %s, on fresh trials %s.", options, speedup);
    free(speedup);
    free(options);
    const struct snippets *snippets = &remedy->snippets;
    if (json_array_size(snippets->prefix)) {
        view_command(page, "Start the program so:", "", snippets->prefix, " PROGRAM");
    } else if (!remedy->is_floor) {
        page_lead(page, "In C:");
        page_code(page, snippets->c);
        page_lead(page, "In NumPy:");
        page_code(page, snippets->numpy);
        if (snippets->fix)
            view_command(page, "In an unmodified program, as far as its alignment allows:",
                         "gemmfault fix ", snippets->fix, " -- PROGRAM");
    }
}

static void add_limit(char **text, struct boundary_limit limit, const char *side)
{
    if (isnan(limit.stops))
        text_add(text, " ", "No %s limit was found among these values.", side);
    else
        text_add(text, " ", "It has stopped paying at %.0f.", limit.stops);
}

static void view_boundary(const struct boundary *boundary, double margin, struct page *page)
{
    if (!boundary->count) {
        page_text(page, "Without a remedy there is no boundary to find.");
        return;
    }
    json_t *lines = json_array();
    for (size_t i = 0; i < boundary->count; i++) {
        const struct boundary_point *point = &boundary->points[i];
        json_t *line = json_pack("{so ss}", "value", value_of_real(point->value), "pays",
                                 payoff_name(point->pays));
        row_set_interval(line, "speedup", point->reading->speedup);
        json_array_append_new(lines, line);
    }
    page_heading(page, "Boundary");
    page_table(page, value_of_spaced("value speedup speedup_interval pays"), lines);
    json_decref(lines);
    char *text =
        text_format("The remedy pays (it is surely faster, and by over %g%% at the "
                    "median) at %s from %.0f to %.0f.",
                    100 * margin, boundary->axis, boundary->below.pays, boundary->above.pays);
    add_limit(&text, boundary->below, "lower");
    add_limit(&text, boundary->above, "upper");
    page_text(page, "%s", text);
    free(text);
}

void view_diagnosis(const struct diagnosis *diagnosis, struct page *page)
{
    const struct plan *plan = diagnosis->evidence.plan;
    if (!diagnosis->given->ran || page->columns_chosen) {
        view_table(plan, page);
        return;
    }
    view_cost(diagnosis, page);
    view_findings(diagnosis, page);
    view_callers(diagnosis, page);
    view_remedies(diagnosis, page);
    if (diagnosis->confirmed)
        view_remedy(&diagnosis->remedy, page);
    else
        view_no_remedy(diagnosis, page);
    if (diagnosis->boundary.axis)
        view_boundary(&diagnosis->boundary, diagnosis->evidence.margin, page);
    view_bars(plan->experiment, page, value_of_spaced("role"));
}
