/* What the user and the machine allow the recycler. It is settled by the first large block. */
#ifndef GEMMFAULT_INSIDE_RECYCLER_POLICY_H
#define GEMMFAULT_INSIDE_RECYCLER_POLICY_H

#include "inside/runtime/next.h"

#include <stdatomic.h>
#include <stdint.h>

struct policy {
    /* The headroom is the larger of these. */
    size_t headroom_bytes;
    double headroom_share;
    size_t firm_bytes_most; /* Under a cgroup's limit; else SIZE_MAX. */
    bool clears;
    bool glibc;         /* Its malloc is the program's. */
    bool several_nodes; /* The machine has. */
    _Atomic int64_t nodes_read_ns;
    bool marks_in_use; /* A page that is marked with MADV_FREE may be handed out. */
    bool huge_needs_advice, collapses;
    size_t huge_page; /* 0 if the program has none. */
};

extern struct policy policy __attribute__((visibility("hidden")));

/* Reads the environment. False if that, or the allocator, rules recycling out. */
bool policy_start(enum allocator_origin origin);
/* Reads the machine, which a program with no large block is spared. False if that rules it out. */
bool policy_complete(void);
/* Whether the process may run on several NUMA nodes. */
bool policy_spans_nodes(void);

#endif
