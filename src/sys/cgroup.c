#include "sys/cgroup.h"

#include "base/text.h"
#include "sys/bare/proc.h"
#include "sys/files.h"

#include <math.h>
#include <stdlib.h>

/* fmin() passes over NaN, so whichever version's files are absent have no say. */
static void read_memory(const char *group, void *context)
{
    struct cgroup_limits *limits = context;
    const double limit =
        fmin(sys_number(group, "memory.limit_in_bytes"),
             fmin(sys_number(group, "memory.max"), sys_number(group, "memory.high")));
    if (!(limit < (double)CGROUP_NO_LIMIT))
        return;
    char *stat = sys_read("%s/memory.stat", group);
    const double cache =
        fmax(field_number(stat, "total_inactive_file") + field_number(stat, "total_active_file"),
             field_number(stat, "inactive_file") + field_number(stat, "active_file"));
    free(stat);
    const double usage =
        fmin(sys_number(group, "memory.usage_in_bytes"), sys_number(group, "memory.current"));
    const double held = fmax(0, usage - fmax(0, cache));
    limits->memory_bytes = fmin(limits->memory_bytes, limit);
    limits->memory_available_bytes = fmin(limits->memory_available_bytes, fmax(0, limit - held));
}

static void read_quota(const char *group, void *context)
{
    struct cgroup_limits *limits = context;
    double cpus = sys_number(group, "cpu.cfs_quota_us") / sys_number(group, "cpu.cfs_period_us");
    char *both = sys_read("%s/cpu.max", group);
    if (both) {
        char *period;
        const double quota = strtod(both, &period);
        cpus = quota / strtod(period, NULL);
    }
    free(both);
    if (cpus > 0 && isfinite(cpus))
        limits->cpus = fmin(limits->cpus, cpus);
}

struct cgroup_limits cgroup_read(void)
{
    struct cgroup_limits limits = {NAN, NAN, NAN};
    char *table = text_format("%s/proc/self/cgroup", sys_root() ? sys_root() : "");
    cgroup_walk(table, "memory", read_memory, &limits);
    cgroup_walk(table, "cpu", read_quota, &limits);
    free(table);
    return limits;
}
