#include "diagnose/finding.h"

#include <math.h>

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const double share = evidence->of[ROLE_GIVEN]->remote_share;
    if (!(share >= 0.25))
        return false;
    const struct reading *local = evidence->of[ROLE_LOCAL_NODE];
    finding_count(finding, "remote_share", share);
    finding_count(finding, "local_policy_remote_share", local->remote_share);
    finding_say(finding,
                "%.0f%% of C lies on NUMA nodes where none of the threads may run (by node: %s).",
                100 * share, evidence->of[ROLE_GIVEN]->nodes);
    if (!isnan(local->remote_share))
        finding_say(finding, "With --numa local it is %.0f%%.", 100 * local->remote_share);
    finding_cost(finding, evidence, evidence->of[ROLE_GIVEN], local,
                 "the time that local memory saves");
    return true;
}

const struct finding_rule finding_remote_node = {.code = "remote-node", .detect = detect};
