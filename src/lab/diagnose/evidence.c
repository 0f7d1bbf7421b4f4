#include "lab/diagnose/evidence.h"

#include "base/heap.h"

#include <math.h>
#include <stdlib.h>

#define FLOPS_A_MILLISECOND_LEAST 2e6

struct evidence evidence_gather(const struct plan *plan)
{
    struct evidence evidence = {.plan = plan,
                                .count = plan->count,
                                .margin = plan_margin(plan),
                                .host = host_of(plan),
                                .readings = heap_array(plan->count + 1, sizeof *evidence.readings)};
    for (size_t i = 0; i <= plan->count; i++)
        evidence.readings[i] = reading_of(plan, i);
    for (enum role role = ROLE_NONE; role < ROLE_COUNT; role++) {
        const size_t index = role_find(plan, role);
        evidence.of[role] = &evidence.readings[index == NO_CASE ? plan->count : index];
    }
    /* Where time ran out after the first trial, that is all there is of the user's case. */
    const size_t given = role_find(plan, ROLE_GIVEN);
    if (given == NO_CASE || (plan->cases[given].status == STATUS_OK && !plan->cases[given].trials))
        evidence.of[ROLE_GIVEN] = evidence.of[ROLE_PILOT];
    return evidence;
}

void evidence_free(struct evidence *evidence)
{
    for (size_t i = 0; i <= evidence->count; i++)
        reading_free(&evidence->readings[i]);
    free(evidence->readings);
}

struct interval evidence_slowdown(const struct evidence *evidence, enum role slow, enum role fast)
{
    return plan_speedup(evidence->plan, evidence->of[fast]->index, evidence->of[slow]->index);
}

struct interval evidence_cost(const struct evidence *evidence, const struct reading *slow,
                              const struct reading *fast)
{
    return plan_difference(evidence->plan, slow->index, fast->index, "ms");
}

const struct reading *evidence_one_thread(const struct evidence *evidence)
{
    return evidence->of[evidence->of[ROLE_GIVEN]->threads == 1 ? ROLE_GIVEN : ROLE_ONE_THREAD];
}

const struct reading *evidence_prefaulted(const struct evidence *evidence)
{
    if (evidence->of[ROLE_PARALLEL]->ran)
        return evidence->of[ROLE_PARALLEL];
    return evidence->of[evidence->of[ROLE_POPULATE]->ran ? ROLE_POPULATE : ROLE_TOUCH];
}

double evidence_background(const struct evidence *evidence)
{
    return fmax(0, evidence->of[ROLE_RESIDENT]->faults);
}

bool evidence_confirms(const struct evidence *evidence)
{
    return evidence->of[ROLE_GIVEN]->ran &&
           verdict_of(evidence->of[ROLE_CONFIRM]->speedup, evidence->margin) == VERDICT_FASTER;
}

double evidence_fault_bound(const struct evidence *evidence)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    const struct reading *bare = evidence->of[ROLE_FAULT_PRICE];
    if (!(bare->faults >= given->faults / 4))
        return NAN;
    /* A stall must not pass for a long call, beside which any faults would look cheap. */
    const double call_ms = fmin(given->ms, shape_flops(&given->shape) / FLOPS_A_MILLISECOND_LEAST);
    return evidence_fault_allowance(given) * given->faults * bare->ms / bare->faults / call_ms;
}

double evidence_fault_allowance(const struct reading *given)
{
    return 2 + fmax(1, given->threads);
}

enum fault_cost evidence_fault_cost(const struct evidence *evidence)
{
    static const enum fault_cost if_residence[] = {
        [PAYS_NOT] = FAULTS_CHEAP, [PAYS_UNCLEAR] = FAULTS_UNCLEAR, [PAYS] = FAULTS_COSTLY};
    if (!reading_is_fresh(evidence->of[ROLE_GIVEN], evidence_background(evidence)))
        return FAULTS_ABSENT;
    const struct interval slowdown = evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT);
    /* Times that surely say otherwise prevail over the bound. */
    if (evidence_fault_bound(evidence) <= evidence->margin &&
        !(slowdown.low > 1 + evidence->margin))
        return FAULTS_CHEAP;
    return if_residence[payoff_of(slowdown, evidence->margin)];
}

bool evidence_faults_may_matter(const struct evidence *evidence)
{
    const enum fault_cost cost = evidence_fault_cost(evidence);
    return cost == FAULTS_UNCLEAR || cost == FAULTS_COSTLY;
}

bool evidence_malloc_recycles(const struct evidence *evidence)
{
    const struct reading *from_malloc = evidence->of[ROLE_MALLOC];
    return from_malloc->ran && !reading_is_fresh(from_malloc, evidence_background(evidence));
}
