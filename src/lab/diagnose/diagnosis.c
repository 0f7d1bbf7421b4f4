#include "lab/diagnose/diagnosis.h"

#include <stdlib.h>

#include "base/text.h"

static enum lock_control judge_lock(const struct evidence *evidence)
{
    if (role_find(evidence->plan, ROLE_CALLERS_THREADS) == NO_CASE)
        return LOCK_NOT_ASKED;
    if (finding_holds(&finding_allocator_lock, evidence))
        return LOCK_BLAMED;
    return isnan(evidence->of[ROLE_CALLERS_PROCESSES]->speedup.middle) ? LOCK_NOT_EXAMINED
                                                                       : LOCK_NOT_BLAMED;
}

static char *what_it_lacks(const struct evidence *evidence)
{
    const struct settings *settings = &evidence->plan->settings;
    if (!settings->strict_limit || !settings->screens)
        return NULL;
    char *lacks = NULL;
    if (evidence_faults_may_matter(evidence)) {
        if (isnan(evidence->of[ROLE_RESIDENT]->speedup.low))
            text_add(&lacks, ", ", "%s", purpose_text(FOR_COST));
        for (enum purpose purpose = FOR_MECHANISM; purpose < PURPOSE_COUNT; purpose++)
            if (!purpose_is_planned(evidence->plan, purpose))
                text_add(&lacks, ", ", "%s", purpose_text(purpose));
    }
    const struct interval fixed = evidence->of[ROLE_FIX]->speedup;
    if (evidence_faults_may_matter(evidence) && isnan(fixed.low) &&
        fixed.middle > 1 + evidence->margin)
        text_add(&lacks, ", ", "enough trials of gemmfault fix");
    if (purpose_is_planned(evidence->plan, FOR_FRESH_OUTPUTS) &&
        remedy_candidate(evidence) != ROLE_NONE && isnan(evidence->of[ROLE_CONFIRM]->speedup.low))
        text_add(&lacks, ", ", "a confirmation of the most promising remedy");
    if (settings->callers > 1 && role_find(evidence->plan, ROLE_CALLERS_THREADS) == NO_CASE)
        text_add(&lacks, ", ", "the examination of the library's lock");
    return lacks;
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
        .lacks = what_it_lacks(&evidence),
        .cost = plan_contrast(plan, given->index, evidence.of[ROLE_RESIDENT]->index, "ms"),
        .lock = judge_lock(&evidence),
        .processes = evidence.of[ROLE_CALLERS_PROCESSES],
        .measured_again =
            fresh->ran ? role_named(plan_case_settings(plan, fresh->index).remedy) : ROLE_NONE,
        .fresh_speedup = fresh->speedup,
        .confirmed = evidence_confirms(&evidence),
        .boundary = boundary_of(&evidence),
    };
    if (isnan(diagnosis.cost.first))
        diagnosis.cost.first = given->ms;
    diagnosis.finding_count = findings_decide(&evidence, diagnosis.findings);
    diagnosis.remedy_count = remedies_rank(&evidence, diagnosis.remedies);
    if (diagnosis.confirmed)
        diagnosis.remedy = remedy_of(&evidence, diagnosis.measured_again, fresh);
    diagnosis.done_already =
        diagnosis.remedy.code.numpy_does_it && diagnosis.language == LANGUAGE_NUMPY;
    if (given->ran)
        diagnosis.advice_count = advice_decide(
            &evidence, diagnosis.confirmed && !diagnosis.done_already ? &diagnosis.remedy : NULL,
            diagnosis.advice);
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
    free(diagnosis->boundary.points);
    evidence_free(&diagnosis->evidence);
}
