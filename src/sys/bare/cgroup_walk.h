/* The folders whose limits bind this process. Part of the recycler too, so it allocates nothing. */
#ifndef GEMMFAULT_SYS_BARE_CGROUP_WALK_H
#define GEMMFAULT_SYS_BARE_CGROUP_WALK_H

#include "sys/bare/lines.h"

enum { CGROUP_PATH_MOST = LINE_MOST + 64 };
/* Version 1 writes "no limit" as a number near 2^63. */
#define CGROUP_NO_LIMIT ((size_t)1 << 60)

/*
 * Visits the process's group and all above it, in version 2 and in that controller of version 1.
 * `table` is the path of /proc/self/cgroup. It spares the stack, and so is for one thread at a
 * time.
 */
void cgroup_walk(const char *table, const char *controller,
                 void (*visit)(const char *group, void *context), void *context);

#endif
