#include "diagnose/finding.h"

#include "base/record.h"

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const double share = record_real(evidence->given, "remote_share");
    if (!(share >= 0.25))
        return false;
    const json_t *local = evidence_row(evidence, "local-node");
    finding_count(finding, "remote_share", share);
    finding_count(finding, "local_policy_remote_share", record_real(local, "remote_share"));
    finding_say(finding,
                "%.0f%% of C lies on NUMA nodes where none of the threads may run (by node: %s).",
                100 * share, record_text(evidence->given, "nodes"));
    if (record_has(local, "remote_share"))
        finding_say(finding, "With --numa local it is %.0f%%.",
                    100 * record_real(local, "remote_share"));
    finding_cost(finding, evidence, evidence->given, local);
    return true;
}

const struct finding_rule finding_remote_node = {"remote-node", false, detect};
