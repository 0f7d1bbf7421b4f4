#include "diagnose/finding.h"

#include <math.h>

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const double threads = evidence->of[ROLE_GIVEN]->threads;
    const double cpus = evidence->of[ROLE_GIVEN]->cpus;
    const double quota = evidence->host.cpu_quota;
    if (!(threads > fmax(1, fmin(cpus, quota))))
        return false;
    finding_count(finding, "threads", threads);
    finding_count(finding, "cpus", cpus);
    finding_count(finding, "cpu_quota", quota);
    finding_say(finding, "%.0f threads compete for %s %g CPU%s.", threads,
                quota < cpus ? "a cgroup quota of" : "only", fmin(cpus, quota),
                fmin(cpus, quota) == 1 ? "" : "s");
    const struct reading *fitting = evidence->of[ROLE_FITTING_THREADS];
    finding_cost(finding, evidence, evidence->of[ROLE_GIVEN],
                 fitting->ran ? fitting : evidence_one_thread(evidence),
                 "the time that fewer threads save");
    return true;
}

const struct finding_rule finding_oversubscribed = {.code = "oversubscribed", .detect = detect};
