#include "lab/diagnose/diagnosis.h"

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
        .malloc_recycles = evidence_malloc_recycles(&evidence),
        .fault_cost = evidence_fault_cost(&evidence),
        .language =
            language_named(plan->settings.language ? plan->settings.language : plan->settings.like),
        .cost = plan_contrast(plan, given->index, evidence.of[ROLE_RESIDENT]->index, "ms"),
        .lock = judge_lock(&evidence),
        .processes = evidence.of[ROLE_CALLERS_PROCESSES],
        .measured_again = fresh->ran ? role_being_confirmed(plan) : ROLE_NONE,
        .fresh_speedup = fresh->speedup,
        .confirmed = evidence_confirms(&evidence) && variant_find(role_being_confirmed(plan)),
        .boundary = boundary_of(&evidence),
        .guard = guard_of(&evidence),
    };
    if (isnan(diagnosis.cost.first))
        diagnosis.cost.first = given->ms;
    diagnosis.finding_count = findings_decide(&evidence, diagnosis.findings);
    diagnosis.remedy_count = remedies_rank(&evidence, diagnosis.remedies);
    if (diagnosis.confirmed)
        diagnosis.remedy = remedy_confirmed(&evidence);
    diagnosis.done_already =
        diagnosis.remedy.code.numpy_does_it && diagnosis.language == LANGUAGE_NUMPY;
    if (given->ran && diagnosis.guard.asked)
        diagnosis.advice[diagnosis.advice_count++] =
            advice_for_library(&evidence, &diagnosis.guard);
    else if (given->ran)
        diagnosis.advice_count = advice_decide(
            &evidence, diagnosis.confirmed && !diagnosis.done_already, diagnosis.advice);
    diagnosis.lacks = diagnosis_lacks(&diagnosis);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        finding_free(&diagnosis->findings[i]);
    for (size_t i = 0; i < diagnosis->remedy_count; i++)
        remedy_free(&diagnosis->remedies[i]);
    for (size_t i = 0; i < diagnosis->advice_count; i++)
        advice_free(&diagnosis->advice[i]);
    free(diagnosis->lacks);
    remedy_free(&diagnosis->remedy);
    boundary_free(&diagnosis->boundary);
    guard_free(&diagnosis->guard);
    evidence_free(&diagnosis->evidence);
}
