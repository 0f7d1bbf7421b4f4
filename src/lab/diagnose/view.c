#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/gemm/gemm.h"
#include "lab/measure/measure.h"
#include "output/views/views.h"

#include <math.h>
#include <stdlib.h>

static void view_item(const struct diagnosis *diagnosis, size_t index, struct page *page)
{
    const struct remedy *remedy = &diagnosis->advice[index].remedy;
    const char *shell = remedy->code.in[LANGUAGE_SHELL];
    char *text = diagnosis->advice_count > 1 ? text_format("%zu.", index + 1) : NULL;
    text_add(&text, " ", "%s", diagnosis->advice[index].summary);
    if (remedy->with->ran) {
        const struct contrast ms = plan_contrast(diagnosis->evidence.plan, remedy->without->index,
                                                 remedy->with->index, "ms");
        char *speedup = view_interval(remedy->speedup, " times faster");
        char *options = value_command(remedy->options);
        char *baseline = value_command(remedy->baseline_options);
        text_add(&text, " ", "That is %s: %s ms a call, measured as %s, against %s ms %s%s.",
                 speedup, text_number(ms.second).text, options, text_number(ms.first).text,
                 *baseline ? "with " : "as it is", baseline);
        free(baseline);
        free(options);
        free(speedup);
    }
    if (shell && remedy->code.in[LANGUAGE_C])
        text_add(&text, " ", "With no edit, this comes near it, but was not measured:");
    page_text(page, "%s", text);
    free(text);
    if (shell)
        page_code(page, shell);
}

static void view_advice(const struct diagnosis *diagnosis, struct page *page)
{
    page_heading(page, "What to do");
    for (size_t i = 0; i < diagnosis->advice_count; i++)
        view_item(diagnosis, i, page);
    bool maps = false;
    for (size_t i = 0; i < diagnosis->advice_count; i++)
        maps |= array_holds(diagnosis->advice[i].remedy.baseline_options, "mmap");
    if (maps)
        page_text(page, "Unlike your case, --alloc mmap also times the making and removing of each "
                        "output, as a program would.");
    if (diagnosis->done_already)
        page_text(
            page,
            "Huge pages help too, but NumPy already asks for them for an array of this size.");
}

static void view_advice_code(const struct diagnosis *diagnosis, struct page *page)
{
    bool any = false;
    for (const struct advice *advice = diagnosis->advice;
         advice < diagnosis->advice + diagnosis->advice_count; advice++) {
        const struct code *code = &advice->remedy.code;
        const bool reuses = advice->remedy.change.action == ACTION_REUSE;
        const char *own = code->in[diagnosis->language];
        /* Fortran and the like can call the C, but a command line is less to ask of them. */
        if (!own && (code->in[LANGUAGE_SHELL] || !code->in[LANGUAGE_C]))
            continue;
        page_heading(page, diagnosis->guard.asked ? "Code for the library"
                           : reuses               ? "Code to reuse the output"
                                                  : "Code for an output that must be new");
        const struct shape *shape = &diagnosis->given->shape;
        if (reuses && diagnosis->language > LANGUAGE_CXX &&
            (shape->routine != ROUTINE_gemm || shape->beta != 0 || shape->trans_a != 'N' ||
             shape->trans_b != 'N'))
            page_text(
                page,
                "This is for one plain product. Keep your own routine and transpositions, and your "
                "own beta for any further products into the same output.");
        if (!own)
            page_text(page, "This is C, for your program to call.");
        page_code(page, own ? own : code->in[LANGUAGE_C]);
        any = true;
    }
    const struct settings *settings = &diagnosis->evidence.plan->settings;
    if (any && !diagnosis->guard.asked && !settings->language && !settings->like)
        page_text(page, "That is C and C++. --language takes numpy, torch, julia or fortran.");
}

/* What a reader must know before any slowdown. */
static void view_premise(const struct diagnosis *diagnosis, struct page *page)
{
    const struct settings *settings = &diagnosis->evidence.plan->settings;
    const struct reading *given = diagnosis->given;
    if (settings->traced_fresh_calls >= 0)
        page_text(page,
                  "In the trace, %.0f of %.0f such calls had a fresh output, and this is a "
                  "diagnosis of %s.",
                  settings->traced_fresh_calls, settings->traced_calls,
                  given->resident ? "those that had none" : "a call that has one");
    if (!given->resident && fabs(log(settings->traced_faults / given->faults)) > log(2))
        page_text(page,
                  "Each of those took about %s faults, and this one takes %s, so its figures may "
                  "not hold for your program. --huge and --alloc can bring it closer.",
                  text_number(settings->traced_faults).text, text_number(given->faults).text);
    if (diagnosis->worst_case && diagnosis->malloc_recycles && !(settings->traced_fresh_calls > 0))
        page_text(page,
                  "In a plain loop, malloc recycles an output of %s, which then does not fault. "
                  "What follows is the worst case, in which every output is fresh. gemmfault trace "
                  "tells which holds in your program.",
                  text_size(shape_output_extent(&given->shape)).text);
}

/* The caller frees it. */
static char *verdict_text(const struct diagnosis *diagnosis)
{
    if (diagnosis->fault_cost == FAULTS_COSTLY)
        return text_format("Page faults make this call %s times as slow",
                           text_number(diagnosis->cost.ratio.middle).text);
    return text_copy(diagnosis->fault_cost == FAULTS_UNCLEAR
                         ? "It is unclear what page faults cost this call"
                         : "Page faults are not the problem of this call");
}

static void view_conclusion(const struct diagnosis *diagnosis, struct page *page)
{
    const struct contrast *cost = &diagnosis->cost;
    char *text = verdict_text(diagnosis);
    if (diagnosis->fault_cost == FAULTS_COSTLY)
        text_add(&text, " ", "(95%% interval %s to %s)", text_number(cost->ratio.low).text,
                 text_number(cost->ratio.high).text);
    text_add(&text, ". ", "It takes %s ms", text_number(cost->first).text);
    if (diagnosis->given->resident)
        text_add(&text, ", ", "on resident memory");
    else if (!isnan(cost->second) &&
             (diagnosis->fault_cost == FAULTS_COSTLY || diagnosis->fault_cost == FAULTS_UNCLEAR))
        text_add(&text, ", ", "against %s ms on resident memory", text_number(cost->second).text);
    /* Otherwise a remedy would seem to gain more than the faults cost. */
    const double freeing = record_real(diagnosis->evidence.of[ROLE_RESIDENT]->row, "free_ms");
    if (diagnosis->fault_cost == FAULTS_COSTLY && freeing > 0.1 * cost->second)
        text_add(&text, ". ",
                 "Of the latter, %s ms goes to freeing the output, so a remedy that spares "
                 "that too can gain more",
                 text_number(freeing).text);
    view_premise(diagnosis, page);
    page_text(page, "%s.", text);
    free(text);
}

static void view_case(const struct diagnosis *diagnosis, struct page *page)
{
    page->title = view_gemm_case(diagnosis->given->row);
    page_fact(page, "case", "%s", page->title);
    view_blas(page, diagnosis->given->row);
    if (diagnosis->worst_case)
        page_fact(page, "assumed", "every output is fresh; --like numpy takes them from malloc");
    else if (!diagnosis->given->resident)
        page_fact(page, "assumed", "each output is freed before the next is allocated");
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
            text_add(&text, "", "%s: %s%s.", cost, finding->meaning,
                     tied ? "; a tie with the above" : "");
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
        page_text(
            page,
            "The library's lock is not shown to be a problem. As processes, %.0f callers run %s as "
            "fast as they do as threads, %s.",
            diagnosis->processes->callers, speedup,
            diagnosis->processes->speedup.low > 1 + diagnosis->evidence.margin
                ? "but the library's allocator alone does not slow down enough to explain that"
                : "which is not surely beyond the margin");
    else if (diagnosis->lock == LOCK_NOT_EXAMINED)
        page_text(page, "The library's lock could not be examined; --format json has the reason, "
                        "under controls.");
    free(speedup);
}

static const char *outcome_of(const struct diagnosis *diagnosis, const struct remedy *remedy)
{
    if (isnan(remedy->speedup.low) && diagnosis->evidence.plan->settings.screens)
        return remedy->recycles ? "recycles" : "dropped";
    return remedy->verdict == VERDICT_SLOWER ? "HARMFUL" : verdict_name(remedy->verdict);
}

static void view_remedies(const struct diagnosis *diagnosis, struct page *page)
{
    if (!diagnosis->remedy_count)
        return;
    json_t *lines = json_array();
    bool dropped = false;
    char *others = NULL;
    for (const struct remedy *remedy = diagnosis->remedies;
         remedy < diagnosis->remedies + diagnosis->remedy_count; remedy++) {
        json_t *line = json_pack("{ss ss}", "change", role_label(remedy->variant), "verdict",
                                 outcome_of(diagnosis, remedy));
        row_set_interval(line, "speedup", remedy->speedup);
        record_give_text(line, "options", value_command(remedy->options));
        dropped |= record_is(line, "verdict", "dropped");
        json_array_append_new(lines, line);
    }
    page_heading(page, "All that was tried");
    page_table(page, value_of_spaced("change speedup speedup_interval verdict options"), lines);
    json_decref(lines);
    for (const struct remedy *remedy = diagnosis->remedies;
         remedy < diagnosis->remedies + diagnosis->remedy_count; remedy++) {
        char *baseline = value_command(remedy->baseline_options);
        if (*baseline)
            text_add(&others, ", and ", "'%s' against %s", role_label(remedy->variant), baseline);
        free(baseline);
    }
    if (others)
        page_text(page, "Each is against your case, but %s.", others);
    free(others);
    if (dropped)
        page_text(
            page,
            "What could not win was dropped after a few trials; --trials 6 measures all in full.");
    const char *again = role_label(diagnosis->measured_again);
    if (diagnosis->measured_again == ROLE_NAMED && !diagnosis->confirmed) {
        char *speedup = view_interval(diagnosis->fresh_speedup, " times");
        page_text(page, "The remedy that you named gave %s, and so is not advised.", speedup);
        free(speedup);
    } else if (again && diagnosis->measured_again != ROLE_NAMED &&
               !isnan(diagnosis->fresh_speedup.middle)) {
        char *speedup = view_interval(diagnosis->fresh_speedup, " times");
        page_text(page,
                  "The best of many looks better than it is, so the most promising for fresh "
                  "outputs (%s) was measured again. It gave %s%s.",
                  again, speedup, diagnosis->confirmed ? "" : ", and so is not advised");
        free(speedup);
    }
}

static void view_diagnosis_plot(const struct diagnosis *diagnosis, struct page *page)
{
    const struct evidence *evidence = &diagnosis->evidence;
    json_t *bars = json_array();
    for (const struct reading *reading = evidence->readings;
         reading < evidence->readings + evidence->count; reading++) {
        const enum role role = reading == diagnosis->given ? ROLE_GIVEN : reading->role;
        if (!role_label(role))
            continue;
        json_t *bar = json_copy(reading->row);
        const enum role again = diagnosis->measured_again;

        if (role == ROLE_CONFIRM && role_label(again))
            record_give_text(bar, "label", text_format("%s, measured again", role_label(again)));
        else
            record_set_text(bar, "label",
                            role == ROLE_PRIMING && reading->primed ? "memory primed"
                                                                    : role_label(role));
        json_array_append_new(bars, bar);
    }
    view_bars(evidence->plan->experiment, page, verdict_text(diagnosis), bars,
              value_of_spaced("label"));
    page->plot.bare_names = true;
    json_array_set_new(page->plot.captions, 0,
                       json_sprintf("%s%s", page->title,
                                    diagnosis->worst_case
                                        ? "; the worst case, in which every output is fresh"
                                        : ""));
}

static void add_limit(char **text, struct boundary_limit limit, const char *side)
{
    if (!isnan(limit.stops))
        text_add(text, " ", "It has stopped paying at %.0f.", limit.stops);
    else if (limit.unfinished)
        text_add(text, " ", "The walk was cut short, so the %s limit is unknown.", side);
    else if (!isnan(limit.pays))
        text_add(text, " ", "No %s limit was found among these values.", side);
}

static void view_boundary(const struct diagnosis *diagnosis, struct page *page)
{
    const struct boundary *boundary = &diagnosis->boundary;
    if (!boundary->count) {
        page_text(page, "Without a confirmed remedy for fresh outputs there is no boundary to "
                        "find; --remedy names one to walk all the same.");
        return;
    }
    json_t *lines = json_array();
    for (size_t i = 0; i < boundary->count; i++) {
        const struct boundary_point *point = &boundary->points[i];
        json_t *line = json_pack("{so ss}", boundary->axis, value_of_real(point->value), "pays",
                                 payoff_name(point->pair.pays));
        row_set_interval(line, "speedup", point->pair.with->speedup);
        json_array_append_new(lines, line);
    }
    page_heading(page, "Boundary");
    page_table(page, json_pack("[ssss]", boundary->axis, "speedup", "speedup_interval", "pays"),
               lines);
    json_decref(lines);
    const struct trial_pair *pair = &boundary->points[0].pair;
    json_t *words = experiment_arguments(&experiment_gemm, pair->with->row, pair->without->row);
    char *options = value_command(words);
    json_decref(words);
    char *text =
        isnan(boundary->below.pays)
            ? text_format("With %s, the call was not shown to be faster at any of these.", options)
            : text_format("With %s, the call is surely faster, and by over %g%% at the median, "
                          "at %s from %.0f to %.0f.",
                          options, 100 * diagnosis->evidence.margin, boundary->axis,
                          boundary->below.pays, boundary->above.pays);
    free(options);
    if (!(boundary->below.pays <= 1))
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
    view_conclusion(diagnosis, page);
    view_case(diagnosis, page);
    view_advice(diagnosis, page);
    if (diagnosis->guard.asked)
        view_guard(&diagnosis->guard, page);
    view_findings(diagnosis, page);
    view_callers(diagnosis, page);
    view_remedies(diagnosis, page);
    if (diagnosis->boundary.axis)
        view_boundary(diagnosis, page);
    view_advice_code(diagnosis, page);
    view_diagnosis_plot(diagnosis, page);
}
