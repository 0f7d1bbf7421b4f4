#include "program/trace/tracing.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "program/run/run.h"

#include <stdlib.h>

/* Less is not worth a user's time, and what no site vouches for may be a runtime's start-up. */
#define SECONDS_LEAST 0.005
#define UNEXPLAINED_SECONDS_LEAST 0.03
/* How far off the saving can be, by docs/figures.md. */
#define SAVING_FACTOR 2.0
/* OpenBLAS's threads spin for a tenth of a second as they start. */
#define SPINNING_SECONDS_LEAST 0.3
/* About what the smallest call takes. */
#define TINY_CALL_SECONDS 1e-7

const char *trace_verdict_name(enum trace_verdict verdict)
{
    static const char *const names[] = {[TRACE_NOT_FAULTS] = "not-faults",
                                        [TRACE_REFAULTS] = "refaults",
                                        [TRACE_FIRST_TOUCH] = "first-touch",
                                        [TRACE_GEMM_FAULTS] = "gemm-faults",
                                        [TRACE_UNEXPLAINED] = "unexplained"};
    return names[verdict];
}

static double rank_of(const void *cost)
{
    return ((const struct run_cost *)cost)->rank;
}

static void add_run(struct run_cost *sum, const struct run_cost *cost)
{
    sum->run_seconds += cost->run_seconds;
    sum->system_seconds += cost->system_seconds;
    sum->faults += cost->faults;
    sum->refault_seconds += cost->refault_seconds;
    sum->first_touch_seconds += cost->first_touch_seconds;
    sum->call_seconds += cost->call_seconds;
    sum->startup_seconds += cost->startup_seconds;
    sum->unexplained_seconds += cost->unexplained_seconds;
    sum->seconds += cost->seconds;
    sum->explained_seconds += cost->explained_seconds;
    sum->saving_seconds += cost->saving_seconds;
    sum->spinning_seconds += cost->spinning_seconds;
    sum->is_priced &= cost->is_priced;
    sum->is_damaged |= cost->is_damaged;
    sum->sampled |= cost->sampled;
    sum->unsettled |= cost->unsettled;
    sum->unobserved |= cost->unobserved;
    sum->partly_observed |= cost->partly_observed;
    sum->unresolved = cost->unresolved ? cost->unresolved : sum->unresolved;
    if (json_array_size(cost->unseen_routines) > json_array_size(sum->unseen_routines))
        sum->unseen_routines = cost->unseen_routines;
}

/* The shapes of several runs are summed, so each run is given an equal part of their faults. */
static void read_runs(const struct plan *plan, struct tracing *tracing)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->cases[i].experiment == &experiment_program)
            count++;
    const struct call_faults *all = &tracing->calls.repeats;
    const struct call_faults each = {.repeated_small = all->repeated_small / (double)count,
                                     .repeated_huge = all->repeated_huge / (double)count,
                                     .read_first = all->read_first / (double)count,
                                     .read_by_threads = all->read_by_threads / (double)count};
    tracing->costs = heap_array(count, sizeof *tracing->costs);
    tracing->not_loaded = count > 0;
    for (size_t i = 0; i < plan->count; i++) {
        const json_t *facts = plan->cases[i].facts;
        if (plan->cases[i].experiment != &experiment_program)
            continue;
        tracing->costs[tracing->runs++] = run_cost_of(plan, i, each);
        if (!tracing->unobserved)
            tracing->unobserved = json_string_value(record_get(facts, "unobserved"));
        if (!tracing->failure)
            tracing->failure = json_string_value(record_get(facts, "failure"));
        if (record_count(facts, "programs"))
            tracing->not_loaded = false;
    }
    sort_by(tracing->costs, count, sizeof *tracing->costs, rank_of, ASCENDING);
}

/* A job is as slow as its slowest rank. */
static void sum_up(struct tracing *tracing)
{
    tracing->sum = (struct run_cost){.is_priced = tracing->runs > 0};
    if (!tracing->runs)
        tracing->sum.run_seconds = tracing->sum.system_seconds = tracing->sum.faults =
            tracing->sum.seconds = NAN;
    tracing->job_seconds = tracing->least_seconds = NAN;
    double cured_seconds = 0;
    double most_saved = 0;
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        add_run(&tracing->sum, cost);
        if (!tracing->worst || cost->seconds > tracing->worst->seconds)
            tracing->worst = cost;
        tracing->least_seconds = fmin(tracing->least_seconds, cost->seconds);
        tracing->job_seconds = fmax(tracing->job_seconds, cost->run_seconds);
        const double saving = cost->saving_seconds + cost->prefault_saving_seconds;
        cured_seconds = fmax(cured_seconds, cost->run_seconds - saving);
        most_saved = fmax(most_saved, saving);
    }
    const double saved = tracing->job_seconds - cured_seconds;
    tracing->saving = tracing->sum.is_priced
                          ? (struct interval){saved, saved / SAVING_FACTOR,
                                              fmin(most_saved * SAVING_FACTOR,
                                                   fmax(saved, 0.95 * tracing->job_seconds))}
                          : INTERVAL_UNKNOWN;
}

static enum trace_verdict verdict_on(const struct run_cost *cost, double margin)
{
    const double least = fmax(SECONDS_LEAST, margin * cost->run_seconds);
    const double known = cost->refault_seconds + cost->first_touch_seconds + cost->call_seconds;
    const double unexplained =
        cost->unexplained_seconds < UNEXPLAINED_SECONDS_LEAST ? 0 : cost->unexplained_seconds;
    if (known + unexplained < least)
        return TRACE_NOT_FAULTS;
    if (unexplained > known)
        return TRACE_UNEXPLAINED;
    /* The kinds of fault are weighed by what was measured, and not by what was assumed. */
    const double first_touches = cost->first_touch_seconds * (1 - cost->cold_share);
    const double once = cost->refault_seconds + first_touches;
    /* Recycling an output cures whatever happens to it while it is fresh. */
    if (cost->call_seconds > once / 3 && cost->saving_seconds < once / 2)
        return TRACE_GEMM_FAULTS;
    return cost->refault_seconds >= fmin(first_touches, 2 * least) ? TRACE_REFAULTS
                                                                   : TRACE_FIRST_TOUCH;
}

static double avoidable_seconds(const struct run_cost *cost)
{
    return cost->seconds - cost->startup_seconds;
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

static enum next_step step_after(const struct tracing *tracing, const struct run_cost *cost)
{
    const bool shape_faults = tracing->calls.worst && tracing->calls.fresh > 0;
    switch (tracing->verdict) {
    case TRACE_NOT_FAULTS:
        return NEXT_NOTHING;
    case TRACE_UNPRICED:
        return shape_faults ? NEXT_DIAGNOSE : NEXT_NOTHING;
    case TRACE_GEMM_FAULTS:
        return shape_faults ? NEXT_DIAGNOSE : NEXT_TUNE;
    case TRACE_REFAULTS:
        return cost->saving_seconds >= cost->refault_seconds / 3 ? NEXT_FIX : NEXT_TUNE;
    case TRACE_FIRST_TOUCH:
        return is_huge_already(cost) &&
                       cost->saving_seconds < plan_margin(tracing->plan) * cost->run_seconds
                   ? NEXT_NOTHING
                   : NEXT_TUNE;
    case TRACE_UNEXPLAINED:
        break;
    }
    return NEXT_TUNE;
}

static json_t *command_for(const struct tracing *tracing)
{
    json_t *program = record_get(tracing->plan->header, "program");
    if (tracing->step == NEXT_NOTHING || tracing->step == NEXT_DIAGNOSE ||
        !json_array_size(program))
        return NULL;
    json_t *command =
        json_pack("[sss]", "gemmfault", tracing->step == NEXT_FIX ? "fix" : "tune", "--");
    json_array_extend(command, program);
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

/* Where one rank's faults matter, the others wait for it. */
static void decide(struct tracing *tracing)
{
    const struct run_cost *telling = NULL;
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++)
        if (!telling || avoidable_seconds(cost) > avoidable_seconds(telling))
            telling = cost;
    if (!telling)
        return;
    if (tracing->sum.is_priced)
        tracing->verdict = verdict_on(telling, plan_margin(tracing->plan));
    tracing->step = step_after(tracing, telling);
    tracing->next = command_for(tracing);
    if (tracing->verdict == TRACE_NOT_FAULTS)
        tracing->hint = hint_for(tracing);
}

struct tracing tracing_of(const struct plan *plan)
{
    struct tracing tracing = {.plan = plan, .calls = calls_of(plan)};
    read_runs(plan, &tracing);
    sum_up(&tracing);
    tracing.sites = sites_of(tracing.costs, tracing.runs, &tracing.site_count);
    /* Concurrent calls count each other's faults; a child that nobody waited for is in no run. */
    const double outside = tracing.sum.faults - fmax(0, tracing.calls.faults);
    tracing.outside_faults = tracing.calls.ambiguous || outside < 0 ? (double)NAN : outside;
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
    sites_free(tracing->sites, tracing->site_count);
    json_decref(tracing->calls.worst);
    json_decref(tracing->diagnose);
    json_decref(tracing->next);
}
