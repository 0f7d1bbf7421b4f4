#include "base/text.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/diagnose/inquiry.h"

/* The trials that a case gets whatever they show. */
static size_t owed_to(const struct settings *settings, enum role role)
{
    if (role == ROLE_PILOT || role == ROLE_FAULT_PRICE)
        return 1;
    if (role >= ROLE_OWN_PAGES && role <= ROLE_SHOOTDOWN)
        return COUNTING_ROUNDS;
    return settings->screens && role > ROLE_RESIDENT && role < ROLE_FAULT_PRICE ? 1
                                                                                : settings->rounds;
}

static bool owes_trials(const struct plan *plan)
{
    for (const struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++)
        if (item->status == STATUS_OK && !item->setback &&
            item->trials < owed_to(&plan->settings, role_named(item->role)))
            return true;
    return false;
}

static void add_stages(const struct evidence *evidence, char **lacks)
{
    const struct plan *plan = evidence->plan;
    const struct settings *settings = &plan->settings;
    const size_t given = role_find(plan, ROLE_GIVEN);
    const bool unplanned = given == NO_CASE || !plan->cases[given].trials;
    const struct reading *resident = evidence->of[ROLE_RESIDENT];
    const bool had_time = settings->sequential &&
                          plan->elapsed_seconds < settings->time_limit / 3 && resident->ran &&
                          resident->trials < TRIALS_MOST / 2;
    if (evidence_fault_cost(evidence) == FAULTS_UNCLEAR &&
        (unplanned || had_time ||
         (settings->screens && settings->strict_limit && isnan(resident->speedup.low))))
        text_add(lacks, ", ", "%s", purpose_text(FOR_COST));
    else if (unplanned)
        text_add(lacks, ", ", "all but the first trial");
    if (!evidence_faults_may_matter(evidence) ||
        !(unplanned || (settings->strict_limit && settings->screens)))
        return;
    for (enum purpose purpose = FOR_MECHANISM; purpose < purposes_of(plan); purpose++)
        if (!purpose_is_planned(plan, purpose))
            text_add(lacks, ", ", "%s", purpose_text(purpose));
    for (enum role role = ROLE_REUSE; role <= ROLE_FIX; role++) {
        const struct interval speedup = remedy_speedup(evidence, role);
        if (isnan(speedup.low) && speedup.middle > 1 + evidence->margin)
            text_add(lacks, ", ", "enough trials of %s",
                     role == ROLE_FIX ? "gemmfault fix" : "reuse");
    }
}

char *diagnosis_lacks(const struct diagnosis *diagnosis)
{
    const struct evidence *evidence = &diagnosis->evidence;
    const struct plan *plan = evidence->plan;
    if (!diagnosis->given->ran)
        return NULL;
    char *lacks = NULL;
    add_stages(evidence, &lacks);
    if (owes_trials(plan))
        text_add(&lacks, ", ", "some of the trials that were planned");
    if (controls_are_missing(evidence))
        text_add(&lacks, ", ", "the controls that follow up a finding");
    if (role_find(plan, ROLE_CONFIRM) == NO_CASE && remedy_candidate(evidence) != ROLE_NONE)
        text_add(&lacks, ", ", "a confirmation of the most promising remedy");
    if (plan->settings.callers > 1 && role_find(plan, ROLE_CALLERS_THREADS) == NO_CASE)
        text_add(&lacks, ", ", "the examination of the library's lock");
    if (diagnosis->boundary.wanted)
        text_add(&lacks, ", ", "the rest of the walk along %s", diagnosis->boundary.axis);
    if (diagnosis->guard.wanted)
        text_add(&lacks, ", ", "the rest of the cases for a library");
    return lacks;
}
