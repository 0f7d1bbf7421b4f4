#include "program/tune/standing.h"

#include "base/record.h"
#include "base/text.h"
#include "program/run/outputs.h"
#include "program/tune/candidate.h"

#include <string.h>

const char *tune_role_name(enum tune_role role)
{
    static const char *const names[TUNE_ROLES] = {
        [TUNE_FIRST] = "first",         [TUNE_PLAIN] = "plain",
        [TUNE_CANDIDATE] = "candidate", [TUNE_PLAIN_AGAIN] = "plain-again",
        [TUNE_CONFIRM] = "confirm",     [TUNE_FIX_AGAIN] = "fix-again",
    };
    return names[role];
}

bool tune_role_is(const struct plan_case *item, enum tune_role role)
{
    return item->role && strcmp(item->role, tune_role_name(role)) == 0;
}

size_t tune_role_find(const struct plan *plan, enum tune_role role)
{
    return plan_find_role(plan, tune_role_name(role));
}

enum { FEW_RUNS = 2 };

static size_t baseline_of(const struct plan *plan, size_t index)
{
    const size_t baseline = plan->cases[index].baseline;
    return baseline == NO_CASE || plan->cases[baseline].trials ||
                   !tune_role_is(&plan->cases[baseline], TUNE_PLAIN)
               ? baseline
               : tune_role_find(plan, TUNE_FIRST);
}

struct entrant entrant_of(const struct plan *plan, size_t index)
{
    if (index >= plan->count)
        return (struct entrant){.index = NO_CASE,
                                .name = "",
                                .seconds = NAN,
                                .faults = NAN,
                                .peak_mib = NAN,
                                .speedup = INTERVAL_UNKNOWN};
    const char *name = record_text(plan->cases[index].axes, "candidate");
    const struct candidate *candidate = candidate_find(name);
    return (struct entrant){
        .index = index,
        .name = name,
        .runs = plan->cases[index].trials,
        .seconds =
            outputs_failure(plan, index) ? (double)NAN : plan_median(plan, index, "seconds").middle,
        .faults = plan_median(plan, index, "faults").middle,
        .peak_mib = plan_median(plan, index, "peak_rss_mib").middle,
        .speedup = plan_speedup(plan, index, baseline_of(plan, index)),
        .changes_rounding = text_starts(name, THREADS_CANDIDATE),
        .needs_installing = candidate && (candidate->wrapper ||
                                          (candidate->malloc_library &&
                                           strcmp(candidate->malloc_library, "recycle") != 0)),
        .needs_check = candidate && candidate->loses_zeros && plan->settings.verified_only &&
                       !outputs_are_assured(plan),
    };
}

struct entrant standing_plain(const struct plan *plan, size_t index)
{
    return entrant_of(plan, index < plan->count ? baseline_of(plan, index) : NO_CASE);
}

bool standing_is_promising(const struct plan *plan, size_t index)
{
    const struct entrant entrant = entrant_of(plan, index);
    const struct candidate *candidate = candidate_find(entrant.name);
    if (outputs_failure(plan, index))
        return false;
    if (selection_is_unconditional(plan, entrant.name) || (candidate && candidate->gains_otherwise))
        return true;
    const struct symptoms symptoms = symptoms_of(plan);
    const double spared =
        1 - entrant.faults / plan_median(plan, tune_role_find(plan, TUNE_FIRST), "faults").middle;
    return spared * symptoms.cost_seconds > plan_margin(plan) / 2 * symptoms.run_seconds;
}

bool standing_multiplies_memory(const struct entrant *entrant, const struct entrant *plain)
{
    return entrant->peak_mib > 1.5 * plain->peak_mib + 32;
}

/* A run or two can be a tenth off, while the system time that a cure saves is steadier. */
static double merit_of(const struct plan *plan, const struct entrant *entrant)
{
    const struct entrant plain = standing_plain(plan, entrant->index);
    const double busy = plan_median(plan, plain.index, "user_seconds").middle +
                        plan_median(plan, plain.index, "system_seconds").middle;
    const double saved = plan_median(plan, plain.index, "system_seconds").middle -
                         plan_median(plan, entrant->index, "system_seconds").middle;
    if (entrant->runs > FEW_RUNS || selection_is_unconditional(plan, entrant->name) || !(busy > 0))
        return entrant->speedup.middle;
    return sqrt(entrant->speedup.middle / (1 - saved / fmax(busy, plain.seconds)));
}

/* Of two that are as fast. An earlier one stays unless there is a reason. */
static bool asks_less(const struct entrant *entrant, const struct entrant *other,
                      const struct entrant *plain)
{
    if (standing_multiplies_memory(entrant, plain) != standing_multiplies_memory(other, plain))
        return standing_multiplies_memory(other, plain);
    if (entrant->changes_rounding != other->changes_rounding)
        return other->changes_rounding;
    if (entrant->needs_installing != other->needs_installing)
        return other->needs_installing;
    return entrant->peak_mib < 0.9 * other->peak_mib - 8;
}

static double merit_if_in_the_race(const struct plan *plan, size_t index)
{
    if (!tune_role_is(&plan->cases[index], TUNE_CANDIDATE) || !standing_is_promising(plan, index))
        return NAN;
    const struct entrant entrant = entrant_of(plan, index);
    /* A limit can end a round half way, so finalists may differ by a run. */
    return entrant.needs_check || entrant.runs + 1 < standing_plain(plan, index).runs
               ? (double)NAN
               : merit_of(plan, &entrant);
}

size_t standing_leader(const struct plan *plan)
{
    const double margin = plan_margin(plan);
    double best = 0;
    for (size_t i = 0; i < plan->count; i++)
        best = fmax(best, merit_if_in_the_race(plan, i));
    struct entrant leader = entrant_of(plan, NO_CASE);
    for (size_t i = 0; i < plan->count; i++) {
        const double merit = merit_if_in_the_race(plan, i);
        if (!(merit > 1 + margin / 2 && merit * (1 + margin) >= best))
            continue;
        const struct entrant entrant = entrant_of(plan, i);
        const struct entrant plain = standing_plain(plan, i);
        if (leader.index == NO_CASE || asks_less(&entrant, &leader, &plain))
            leader = entrant;
    }
    return leader.index;
}

size_t standing_rival(const struct plan *plan, size_t leader)
{
    for (size_t i = 0; i < plan->count; i++)
        if (i != leader && record_is(plan->cases[i].axes, "candidate", "fix") &&
            tune_role_is(&plan->cases[i], TUNE_CANDIDATE) && plan->cases[i].trials &&
            standing_is_promising(plan, i))
            return i;
    return NO_CASE;
}

bool standing_is_far_ahead(const struct plan *plan, size_t index, size_t other)
{
    const double merit = merit_if_in_the_race(plan, other);
    return !(merit > 1 + plan_margin(plan)) || merit_if_in_the_race(plan, index) > 1.25 * merit;
}
