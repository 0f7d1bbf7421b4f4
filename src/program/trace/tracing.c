#include "program/trace/tracing.h"

#include "base/record.h"
#include "base/sort.h"
#include "engine/settings.h"

#include <stdlib.h>

/* Less is not worth a user's time, and what no site vouches for may be a runtime's start-up. */
#define SECONDS_LEAST 0.005
#define UNEXPLAINED_SECONDS_LEAST 0.03
/* OpenBLAS's threads spin for a tenth of a second as they start. */
#define SPINNING_SECONDS_LEAST 0.3
/* In a shorter run there is no steady state to speak of. */
#define SETUP_RUN_SECONDS_LEAST 1.0
/* About what the smallest call takes. */
#define TINY_CALL_SECONDS 1e-7

const char *trace_verdict_name(enum trace_verdict verdict)
{
    static const char *const names[] = {
        [TRACE_NOT_FAULTS] = "not-faults",   [TRACE_REFAULTS] = "refaults",
        [TRACE_FIRST_TOUCH] = "first-touch", [TRACE_FRAGMENTATION] = "fragmentation",
        [TRACE_GEMM_FAULTS] = "gemm-faults", [TRACE_FILE_FAULTS] = "file-faults",
        [TRACE_UNEXPLAINED] = "unexplained"};
    return names[verdict];
}

static double rank_of(const void *cost)
{
    return ((const struct run_cost *)cost)->run->rank;
}

static void add_run(struct run_cost *sum, const struct run_cost *cost)
{
    sum->run_seconds += cost->run_seconds;
    sum->busy_seconds += cost->busy_seconds;
    sum->system_seconds += cost->system_seconds;
    sum->faults += cost->faults;
    sum->major_faults += cost->major_faults;
    sum->refault_seconds += cost->refault_seconds;
    sum->first_touch_seconds += cost->first_touch_seconds;
    sum->call_seconds += cost->call_seconds;
    sum->file_seconds += cost->file_seconds;
    sum->startup_seconds += cost->startup_seconds;
    sum->unexplained_seconds += cost->unexplained_seconds;
    sum->seconds += cost->seconds;
    sum->explained_seconds += cost->explained_seconds;
    sum->stranded_seconds += cost->stranded_seconds;
    sum->faulted_bytes += cost->faulted_bytes;
    sum->refaulted_bytes += cost->refaulted_bytes;
    sum->spinning_seconds += cost->spinning_seconds;
    sum->is_priced &= cost->is_priced;
}

static double avoidable_seconds(const struct run_cost *cost)
{
    return cost->seconds - cost->startup_seconds;
}

/* Where one rank's faults matter, the others wait for it. */
static void sum_up(struct tracing *tracing)
{
    tracing->sum = (struct run_cost){.is_priced = true};
    tracing->least_seconds = NAN;
    tracing->worst = tracing->telling = tracing->costs;
    tracing->is_complete = !tracing->profile->is_cut;
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        add_run(&tracing->sum, cost);
        if (cost->seconds > tracing->worst->seconds)
            tracing->worst = cost;
        if (avoidable_seconds(cost) > avoidable_seconds(tracing->telling))
            tracing->telling = cost;
        tracing->least_seconds = fmin(tracing->least_seconds, cost->seconds);
        tracing->job_seconds = fmax(tracing->job_seconds, cost->run_seconds);
        tracing->is_complete &= cost->run->ended && !cost->run->damaged;
        if (!tracing->failure && *cost->run->failure)
            tracing->failure = cost->run->failure;
    }
}

/* Ranks that wait look as busy as those that work, so nothing tells which one the job waits for. */
static void promise(struct tracing *tracing)
{
    struct interval *saving = &tracing->saving;
    *saving = (struct interval){0, INFINITY, 0};
    double most_low = 0;
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        const double spare = tracing->job_seconds - cost->run_seconds;
        saving->middle = fmax(saving->middle, cost->saving.middle - spare);
        saving->low = fmin(saving->low, cost->saving.low + spare);
        saving->high = fmax(saving->high, cost->saving.high);
        most_low = fmax(most_low, cost->saving.low);
    }
    saving->low = fmin(saving->low, saving->middle);
    if (saving->low < most_low / 2)
        tracing->doubt = DOUBT_RANKS;
    const double unhidden =
        (1 - tracing->telling->run->bystander_share) * tracing->telling->run_seconds;
    if (unhidden < saving->middle) {
        tracing->doubt = DOUBT_THREADS;
        saving->middle = fmax(0, unhidden);
        saving->low = 0;
    }
    if (!tracing->sum.is_priced)
        *saving = INTERVAL_UNKNOWN;
}

/* Idle time says nothing of what matters to a server. */
static double seconds_that_matter(const struct tracing *tracing, const struct run_cost *cost)
{
    const double margin = record_real(record_get(tracing->profile->header, "settings"), "margin");
    return fmax(SECONDS_LEAST,
                (isnan(margin) ? MARGIN_DEFAULT : margin) / 100 *
                    fmin(cost->run_seconds, cost->busy_seconds + cost->file_seconds));
}

enum trace_verdict verdict_on(const struct tracing *tracing, const struct run_cost *cost)
{
    const double least = seconds_that_matter(tracing, cost);
    const double known = cost->refault_seconds + cost->first_touch_seconds + cost->call_seconds;
    const double unexplained =
        cost->unexplained_seconds < UNEXPLAINED_SECONDS_LEAST ? 0 : cost->unexplained_seconds;
    if (known + unexplained + cost->file_seconds < least)
        return TRACE_NOT_FAULTS;
    if (cost->file_seconds > known + unexplained)
        return TRACE_FILE_FAULTS;
    if (unexplained > known)
        return TRACE_UNEXPLAINED;
    /* The kinds of fault are weighed by what was measured, and not by what was assumed. */
    const double first_touches = cost->first_touch_seconds * (1 - cost->cold_share);
    const double once = cost->refault_seconds + first_touches;
    /* Recycling an output cures whatever happens to it while it is fresh. */
    if (cost->call_seconds > once / 3 && cost->recycling_seconds < once / 2)
        return TRACE_GEMM_FAULTS;
    if (cost->stranded_seconds > once / 2)
        return TRACE_FRAGMENTATION;
    return cost->refault_seconds >= fmin(first_touches, 2 * least) ? TRACE_REFAULTS
                                                                   : TRACE_FIRST_TOUCH;
}

static bool is_huge_already(const struct run_cost *cost)
{
    double bytes = 0;
    double huge_bytes = 0;
    for (size_t i = 0; i < cost->count; i++) {
        const struct stack_cost *stack = &cost->stacks[i];
        const double first = stack->is_startup ? 0 : stack->faulted_bytes - stack->refaulted_bytes;
        bytes += first;
        huge_bytes += first * stack->huge_share;
    }
    return huge_bytes > 0.9 * bytes;
}

/* tune is named only where it has a candidate for what was found. */
static enum next_step step_after(const struct tracing *tracing)
{
    const struct run_cost *cost = tracing->telling;
    const bool shape_faults = tracing->calls.worst && tracing->calls.fresh > 0;
    const double least = seconds_that_matter(tracing, cost);
    if (tracing->verdict == TRACE_NOT_FAULTS || tracing->verdict == TRACE_FILE_FAULTS)
        return NEXT_NOTHING;
    if (cost->run->watched)
        return NEXT_TRACE;
    if (tracing->verdict == TRACE_UNPRICED)
        return shape_faults ? NEXT_DIAGNOSE : NEXT_NOTHING;
    if (tracing->verdict == TRACE_GEMM_FAULTS && shape_faults)
        return NEXT_DIAGNOSE;
    if (tracing->verdict == TRACE_GEMM_FAULTS || tracing->verdict == TRACE_UNEXPLAINED ||
        tracing->allocator)
        return NEXT_TUNE;
    if (cost->saving.middle >=
        fmax(fmin(least, avoidable_seconds(cost) / 3), cost->curable_seconds / 2))
        return NEXT_FIX;
    if (cost->curable_seconds >= least)
        return NEXT_TUNE;
    return tracing->verdict == TRACE_REFAULTS || is_huge_already(cost) ||
                   !run_has_huge_pages(cost->run)
               ? NEXT_NOTHING
               : NEXT_TUNE;
}

/* fix goes inside a launcher, and tune around it. */
static json_t *command_for(const struct tracing *tracing)
{
    static const char *const commands[] = {[NEXT_FIX] = "gemmfault fix --",
                                           [NEXT_TUNE] = "gemmfault tune --",
                                           [NEXT_TRACE] = "gemmfault trace --"};
    json_t *program = record_get(tracing->profile->header, "program");
    if (!commands[tracing->step] || !json_array_size(program))
        return NULL;
    const struct traced_run *run = tracing->telling->run;
    char *launch = *run->launcher ? text_format("%s %.0f", run->launcher,
                                                fmax(run->ranks, (double)tracing->runs))
                                  : text_copy("");
    json_t *command = value_of_spaced(tracing->step == NEXT_FIX ? launch : commands[tracing->step]);
    json_t *inner = value_of_spaced(tracing->step == NEXT_FIX ? commands[tracing->step] : launch);
    json_array_extend(command, inner);
    json_array_extend(command, program);
    json_decref(inner);
    free(launch);
    return command;
}

static enum trace_hint hint_for(const struct tracing *tracing)
{
    const struct run_cost *sum = &tracing->sum;
    if (tracing->calls.tiny * TINY_CALL_SECONDS > 0.02 * sum->run_seconds)
        return HINT_TINY_CALLS;
    return sum->spinning_seconds > fmax(SPINNING_SECONDS_LEAST, 0.2 * sum->run_seconds)
               ? HINT_SPINNING
               : HINT_NONE;
}

/* The end of the set-up is rounded up, so that it can be typed. */
static void look_for_setup(struct tracing *tracing)
{
    const struct run_cost *cost = tracing->telling;
    const double least = seconds_that_matter(tracing, cost);
    if (!run_is_timed(cost->run) || tracing->period.from > 0 || tracing->period.region ||
        cost->run_seconds < SETUP_RUN_SECONDS_LEAST ||
        cost->first_touch_seconds < fmax(least, avoidable_seconds(cost) / 4))
        return;
    const double done = run_touched_by(cost->run, 0.95);
    const double step = pow(10, fmax(-1, floor(log10(done)) - 1));
    const double end = ceil(1.05 * done / step) * step;
    if (!(end <= cost->run_seconds / 2))
        return;
    tracing->setup_seconds = end;
    tracing->steady = run_cost_of(cost->run, (struct period){end, tracing->period.to, NULL});
    free(tracing->steady.stacks);
    tracing->steady.stacks = NULL;
    tracing->steady.count = 0;
}

static void decide(struct tracing *tracing)
{
    const struct run_cost *cost = tracing->telling;
    if (tracing->sum.is_priced) {
        tracing->verdict = verdict_on(tracing, cost);
        look_for_setup(tracing);
    }
    for (const struct built_in_allocator *one = built_in_allocators; one->name; one++)
        if (one->maps && allocator_seconds(one, cost) > avoidable_seconds(cost) / 2)
            tracing->allocator = one;
    tracing->step = step_after(tracing);
    tracing->next = command_for(tracing);
    if (tracing->verdict == TRACE_NOT_FAULTS)
        tracing->hint = hint_for(tracing);
}

struct tracing tracing_of(const struct profile *profile, struct period period)
{
    struct tracing tracing = {.profile = profile,
                              .period = period,
                              .costs = heap_array(profile->run_count, sizeof *tracing.costs),
                              .runs = profile->run_count,
                              .setup_seconds = NAN,
                              .calls = calls_of(profile)};
    for (size_t i = 0; i < tracing.runs; i++)
        tracing.costs[i] = run_cost_of(profile->runs[i], period);
    sort_by(tracing.costs, tracing.runs, sizeof *tracing.costs, rank_of, ASCENDING);
    sum_up(&tracing);
    promise(&tracing);
    sites_find(&tracing);
    regions_find(&tracing);
    /* Concurrent calls count each other's faults, and calls are not divided by time. */
    const double outside = tracing.sum.faults - fmax(0, tracing.calls.faults);
    const bool is_whole = period.from <= 0 && isinf(period.to) && !period.region;
    tracing.outside_faults =
        tracing.calls.ambiguous || outside < 0 || !is_whole ? (double)NAN : outside;
    decide(&tracing);
    return tracing;
}

void tracing_offer_diagnosis(struct tracing *tracing, json_t *command)
{
    tracing->diagnose = command;
    if (tracing->step == NEXT_DIAGNOSE)
        tracing->next = json_incref(command);
}

void tracing_free(struct tracing *tracing)
{
    for (size_t i = 0; i < tracing->runs; i++)
        free(tracing->costs[i].stacks);
    free(tracing->costs);
    for (size_t i = 0; i < tracing->site_count; i++) {
        json_decref(tracing->sites[i].row_ids);
        free(tracing->sites[i].calls);
    }
    free(tracing->sites);
    free(tracing->regions);
    calls_free(&tracing->calls);
    json_decref(tracing->diagnose);
    json_decref(tracing->next);
}
