#include "sys/cgroup.h"

#include "base/text.h"
#include "sys/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* fmin() passes over NaN, so whichever version's files are absent have no say. */
static void read_memory(const char *group, struct cgroup_limits *limits)
{
    const double limit =
        fmin(sys_number(group, "memory.limit_in_bytes"),
             fmin(sys_number(group, "memory.max"), sys_number(group, "memory.high")));
    if (!(limit < 0x1p60)) /* Version 1 writes "no limit" as a number near 2^63. */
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

static void read_quota(const char *group, struct cgroup_limits *limits)
{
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

/* In a container only the top of the path exists; it holds the container's limits. */
static void climb(const char *mount, const char *path, struct cgroup_limits *limits)
{
    char *group = text_format("%s%s", mount, path);
    for (char *end = group + strlen(group); end; end = strrchr(group + strlen(mount), '/')) {
        *end = '\0';
        read_memory(group, limits);
        read_quota(group, limits);
    }
    free(group);
}

struct cgroup_limits cgroup_read(void)
{
    struct cgroup_limits limits = {NAN, NAN, NAN};
    char *table = sys_read("/proc/self/cgroup");
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        if (!*controllers)
            climb("/sys/fs/cgroup", line, &limits);
        for (const char *name; (name = strsep(&controllers, ","));) {
            if (strcmp(name, "memory") == 0)
                climb("/sys/fs/cgroup/memory", line, &limits);
            if (strcmp(name, "cpu") == 0)
                climb("/sys/fs/cgroup/cpu", line, &limits);
        }
    }
    free(table);
    return limits;
}
