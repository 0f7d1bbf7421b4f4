#include "diagnose/finding.h"

#include "base/record.h"
#include "experiment/setting.h"

#include <math.h>

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const double threads = record_real(evidence->given, "threads_used");
    const double cpus = setting_cpus(evidence->given, evidence->machine);
    const double quota = record_real(evidence->machine, "cpu_quota");
    if (!(threads > fmax(1, fmin(cpus, quota))))
        return false;
    finding_count(finding, "threads", threads);
    finding_count(finding, "cpus", cpus);
    finding_count(finding, "cpu_quota", quota);
    finding_say(finding, "%.0f threads compete for %s %g CPU%s.", threads,
                quota < cpus ? "a cgroup quota of" : "only", fmin(cpus, quota),
                fmin(cpus, quota) == 1 ? "" : "s");
    const json_t *fitting = evidence_row(evidence, "fitting-threads");
    finding_cost(finding, evidence, evidence->given,
                 fitting ? fitting : evidence_one_thread(evidence));
    return true;
}

const struct finding_rule finding_oversubscribed = {"oversubscribed", false, detect};
