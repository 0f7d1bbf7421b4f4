#include "program/tune/tuning.h"

#include "base/heap.h"
#include "base/sort.h"
#include "program/tune/candidate.h"
#include "program/tune/race.h"
#include "program/tune/standing.h"

#include <stdlib.h>
#include <string.h>

enum { FRESH_RUNS_TO_GO_BY = 3 };

static double seconds_of(const void *entrant)
{
    return ((const struct entrant *)entrant)->seconds;
}

static const char *plain_failure(const struct plan *plan)
{
    for (const struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++)
        if (item->baseline == NO_CASE && (item->status != STATUS_OK || item->setback))
            return item->setback ? item->setback : item->reason;
    return plan->count ? case_failure(&plan->cases[0]) : NULL;
}

static enum tuning_outcome without_a_leader(const struct tuning *tuning)
{
    const struct plan *plan = tuning->plan;
    if (tuning->count > (plan->count > 1 && plan->cases[1].trials ? 1 : 0))
        return TUNING_NO_LEADER;
    if (selection_is_worthwhile(plan) || selection_is_unconditional(plan, ""))
        return race_runs_left(plan) ? TUNING_NOT_ADDRESSED : TUNING_NO_ROOM;
    const struct symptoms *symptoms = &tuning->symptoms;
    return symptoms->cost_seconds > 0.25 * symptoms->run_seconds && symptoms->cost_seconds > 0.1
               ? TUNING_NOT_ADDRESSED
               : TUNING_NOT_FAULTS;
}

/* The fresh case to go by: the leader's, unless it has not beaten fix. */
static size_t settle_rivalry(struct tuning *tuning)
{
    const struct plan *plan = tuning->plan;
    const size_t leader = tune_role_find(plan, TUNE_CONFIRM);
    const size_t fix = tune_role_find(plan, TUNE_FIX_AGAIN);
    if (fix == NO_CASE || !plan->cases[fix].trials || outputs_failure(plan, fix) ||
        outputs_failure(plan, leader))
        return leader;
    const double margin = plan_margin(plan);
    tuning->challenger = entrant_of(plan, leader).name;
    tuning->over_fix = plan_speedup(plan, leader, fix);
    const bool gives_way = verdict_of(tuning->over_fix, margin) != VERDICT_FASTER &&
                           (verdict_of(entrant_of(plan, fix).speedup, margin) == VERDICT_FASTER ||
                            !(tuning->over_fix.middle > 1 + margin));
    return gives_way ? fix : leader;
}

static enum tuning_outcome decide(struct tuning *tuning)
{
    const struct plan *plan = tuning->plan;
    const size_t fresh = settle_rivalry(tuning);
    const size_t screened = standing_leader(plan);
    const bool by_fresh = fresh != NO_CASE && !entrant_of(plan, fresh).needs_check &&
                          (plan->cases[fresh].trials >= FRESH_RUNS_TO_GO_BY ||
                           screened == NO_CASE || plan->cases[fresh].status != STATUS_OK ||
                           (plan->cases[fresh].trials && outputs_failure(plan, fresh)));
    const size_t leader = by_fresh ? fresh : screened;
    tuning->leader = entrant_of(plan, leader);
    tuning->plain = standing_plain(plan, leader);
    if ((tuning->reason = plain_failure(plan)))
        return TUNING_STOPPED;
    if (leader == NO_CASE)
        return without_a_leader(tuning);
    if ((tuning->reason = outputs_failure(plan, leader)))
        return TUNING_LEADER_FAILED;
    if (!by_fresh)
        return TUNING_LIKELY;
    const double margin = plan_margin(plan);
    const enum verdict verdict = verdict_of(tuning->leader.speedup, margin);
    const bool has_rival =
        leader + 1 == tune_role_find(plan, TUNE_FIX_AGAIN) && !outputs_failure(plan, leader + 1);
    if (verdict == VERDICT_FASTER)
        return has_rival && verdict_of(tuning->over_fix, margin) != VERDICT_FASTER ? TUNING_LIKELY
                                                                                   : TUNING_BEST;
    const bool cut_short =
        verdict == VERDICT_UNCLEAR && tuning->leader.runs < CONFIRMING_ROUNDS_MOST;
    return cut_short && tuning->leader.speedup.middle > 1 + margin ? TUNING_LIKELY
                                                                   : TUNING_UNCONFIRMED;
}

/* Beside one that multiplies memory, the fastest that does not is always among them. */
static void add_runners_up(struct tuning *tuning)
{
    bool wants_frugal = tuning->multiplies_memory;
    for (const struct entrant *entrant = tuning->ranked; entrant < tuning->ranked + tuning->count;
         entrant++) {
        const bool frugal = !standing_multiplies_memory(entrant, &tuning->plain);
        const size_t room = wants_frugal && !frugal ? RUNNERS_UP_MOST - 1 : RUNNERS_UP_MOST;
        if (tuning->runner_up_count >= room || strcmp(entrant->name, tuning->leader.name) == 0 ||
            entrant->needs_check || !(entrant->speedup.middle > 1 + plan_margin(tuning->plan)) ||
            !standing_is_promising(tuning->plan, entrant->index))
            continue;
        tuning->runners_up[tuning->runner_up_count++] = *entrant;
        wants_frugal = wants_frugal && !frugal;
    }
}

static struct entrant fastest_unverified(const struct tuning *tuning)
{
    const bool has_choice = tuning->outcome == TUNING_BEST || tuning->outcome == TUNING_LIKELY;
    const double to_beat =
        (has_choice ? tuning->leader.speedup.middle : 1) * (1 + plan_margin(tuning->plan));
    for (size_t i = 0; tuning->outcome != TUNING_STOPPED && i < tuning->count; i++)
        if (tuning->ranked[i].needs_check && tuning->ranked[i].speedup.middle > to_beat &&
            standing_is_promising(tuning->plan, tuning->ranked[i].index))
            return tuning->ranked[i];
    return entrant_of(tuning->plan, NO_CASE);
}

struct tuning tuning_of(const struct plan *plan)
{
    struct tuning tuning = {.plan = plan,
                            .symptoms = symptoms_of(plan),
                            .runs = race_runs_made(plan),
                            .over_fix = INTERVAL_UNKNOWN,
                            .ranked = heap_array(plan->count, sizeof *tuning.ranked)};
    for (size_t i = 0; i < plan->count; i++) {
        const struct plan_case *item = &plan->cases[i];
        if ((tune_role_is(item, TUNE_PLAIN) || tune_role_is(item, TUNE_CANDIDATE)) &&
            (item->trials || item->status != STATUS_OK))
            tuning.ranked[tuning.count++] = entrant_of(plan, i);
    }
    sort_by(tuning.ranked, tuning.count, sizeof *tuning.ranked, seconds_of, ASCENDING);
    tuning.outcome = decide(&tuning);
    tuning.assurance = outputs_assurance(plan);
    tuning.unverified = fastest_unverified(&tuning);
    if (tuning.outcome == TUNING_NO_LEADER && tuning.unverified.index != NO_CASE)
        tuning.outcome = TUNING_NEEDS_CHECK;
    if (tuning.outcome == TUNING_BEST || tuning.outcome == TUNING_LIKELY) {
        tuning.multiplies_memory = standing_multiplies_memory(&tuning.leader, &tuning.plain);
        add_runners_up(&tuning);
    }
    return tuning;
}

void tuning_free(struct tuning *tuning)
{
    free(tuning->ranked);
}
