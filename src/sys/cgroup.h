/* The tightest limits of this process's control group and its ancestors, version 1 or 2. */
#ifndef GEMMFAULT_SYS_CGROUP_H
#define GEMMFAULT_SYS_CGROUP_H

/* NaN where there is no limit. */
struct cgroup_limits {
    double memory_bytes;
    double memory_available_bytes; /* Counting page cache, which can be reclaimed, as free. */
    double cpus;
};

struct cgroup_limits cgroup_read(void);

#endif
