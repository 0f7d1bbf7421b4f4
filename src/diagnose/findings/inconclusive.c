#include "diagnose/finding.h"

#include "base/text.h"

#include <math.h>

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *resident = evidence->of[ROLE_RESIDENT];
    const struct interval slowdown = evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT);
    finding_count(finding, "faults", evidence->of[ROLE_GIVEN]->faults);
    finding_count(finding, "slowdown_low", slowdown.low);
    finding_count(finding, "slowdown_high", slowdown.high);
    finding_say(finding, "A call takes %s faults,",
                text_number(evidence->of[ROLE_GIVEN]->faults).text);
    if (!resident->ran)
        finding_say(finding, "but the control on resident memory did not run. Next: %s.",
                    evidence->plan->settings.strict_limit &&
                            role_find(evidence->plan, ROLE_RESIDENT) == NO_CASE
                        ? "a longer --time-limit"
                        : "run with -F, to see why");
    else if (isnan(slowdown.low))
        finding_say(finding, "but fewer than six trials cannot tell what they cost. Next: %s.",
                    evidence->plan->settings.screens ? "a longer --time-limit" : "more --trials");
    else
        finding_say(finding,
                    "but noise hides what they cost: it is %s to %s times as slow as on resident "
                    "memory. Next: a longer --time-limit, more -r, or a quieter machine.",
                    text_number(slowdown.low).text, text_number(slowdown.high).text);
    return evidence_fault_cost(evidence) == FAULTS_UNCLEAR;
}

const struct finding_rule finding_inconclusive = {
    .code = "inconclusive", .leads = true, .detect = detect};
