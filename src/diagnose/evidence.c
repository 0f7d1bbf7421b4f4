#include "diagnose/evidence.h"

#include "base/heap.h"

#include <math.h>
#include <stdlib.h>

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

enum fault_cost evidence_fault_cost(const struct evidence *evidence)
{
    static const enum fault_cost if_residence[] = {
        [PAYS_NOT] = FAULTS_CHEAP, [PAYS_UNCLEAR] = FAULTS_UNCLEAR, [PAYS] = FAULTS_COSTLY};
    if (!reading_is_fresh(evidence->of[ROLE_GIVEN], evidence_background(evidence)))
        return FAULTS_ABSENT;
    return if_residence[payoff_of(evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT),
                                  evidence->margin)];
}
