#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const json_t *resident = evidence_row(evidence, "resident");
    const struct interval speedup = evidence_speedup(evidence, resident);
    finding_count(finding, "faults", record_real(evidence->given, "faults"));
    finding_count(finding, "slowdown_low", speedup.low);
    finding_count(finding, "slowdown_high", speedup.high);
    finding_say(finding, "A call takes %s faults,",
                text_number(record_real(evidence->given, "faults")).text);
    if (!resident)
        finding_say(
            finding,
            "but the control on resident memory did not run. Next: run with -F, to see why.");
    else if (isnan(speedup.low))
        finding_say(finding,
                    "but fewer than six trials cannot tell what they cost. Next: more --trials.");
    else
        finding_say(finding,
                    "but noise hides what they cost: it is %s to %s times as slow as on resident "
                    "memory. Next: a longer --time-limit, more -r, or a quieter machine.",
                    text_number(speedup.low).text, text_number(speedup.high).text);
    return evidence_fault_cost(evidence) == FAULTS_UNCLEAR;
}

const struct finding_rule finding_inconclusive = {"inconclusive", true, detect};
