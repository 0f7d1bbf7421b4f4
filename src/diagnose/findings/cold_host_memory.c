#include "diagnose/finding.h"

#include "base/text.h"

#include <math.h>

/* Cold memory is several times slower to fault; a small difference has likelier causes. */
#define SLOWDOWN_LEAST 1.15

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const bool given_primed = evidence->of[ROLE_GIVEN]->primed;
    const struct reading *cold = evidence->of[given_primed ? ROLE_PRIMING : ROLE_GIVEN];
    const struct reading *warm = evidence->of[given_primed ? ROLE_GIVEN : ROLE_PRIMING];
    const struct contrast ms = plan_contrast(evidence->plan, cold->index, warm->index, "ms");
    const double faults = cold->faults;
    if (!evidence->host.guest || !(ms.ratio.low > SLOWDOWN_LEAST) ||
        !(fabs(faults / warm->faults - 1) < 0.25))
        return false;
    finding_count(finding, "unprimed_faults", faults);
    finding_count(finding, "primed_faults", warm->faults);
    finding_say(finding,
                "This is a virtual machine, and as many faults take longer when their memory was "
                "not used just before (%s ms a call against %s): the host has to back it again.",
                text_number(ms.first).text, text_number(ms.second).text);
    finding_cost(finding, evidence, cold, warm, "the time that recently used memory saves");
    return true;
}

const struct finding_rule finding_cold_host_memory = {.code = "cold-host-memory", .detect = detect};
