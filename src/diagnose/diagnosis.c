#include "diagnose/diagnosis.h"

#include <stdlib.h>

static enum lock_control judge_lock(const struct evidence *evidence)
{
    if (role_find(evidence->plan, ROLE_CALLERS_THREADS) == NO_CASE)
        return LOCK_NOT_ASKED;
    if (finding_holds(&finding_allocator_lock, evidence))
        return LOCK_BLAMED;
    return isnan(evidence->of[ROLE_CALLERS_PROCESSES]->speedup.middle) ? LOCK_NOT_EXAMINED
                                                                       : LOCK_NOT_BLAMED;
}

struct diagnosis diagnosis_of(const struct plan *plan)
{
    const struct evidence evidence = evidence_gather(plan);
    const struct reading *given = evidence.of[ROLE_GIVEN];
    const struct reading *fresh = evidence.of[ROLE_CONFIRM];
    struct diagnosis diagnosis = {
        .evidence = evidence,
        .given = given,
        .worst_case = given->always_fresh && !given->resident,
        .cost = plan_contrast(plan, given->index, evidence.of[ROLE_RESIDENT]->index, "ms"),
        .lock = judge_lock(&evidence),
        .processes = evidence.of[ROLE_CALLERS_PROCESSES],
        .fresh_speedup = fresh->speedup,
        .confirmed = evidence_confirms(&evidence),
        .boundary = boundary_of(&evidence),
    };
    if (isnan(diagnosis.cost.first))
        diagnosis.cost.first = given->ms;
    diagnosis.finding_count = findings_decide(&evidence, diagnosis.findings);
    diagnosis.remedy_count = remedies_rank(&evidence, diagnosis.remedies);
    if (diagnosis.confirmed)
        diagnosis.remedy =
            remedy_of(&evidence, role_named(plan_case_settings(plan, fresh->index).remedy), fresh);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        finding_free(&diagnosis->findings[i]);
    for (size_t i = 0; i < diagnosis->remedy_count; i++)
        remedy_free(&diagnosis->remedies[i]);
    remedy_free(&diagnosis->remedy);
    free(diagnosis->boundary.points);
    evidence_free(&diagnosis->evidence);
}
