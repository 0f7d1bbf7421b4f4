/*
 * What the user and the machine allow the recycler. It is settled once, at the first large block.
 */
#ifndef GEMMFAULT_RECYCLE_POLICY_H
#define GEMMFAULT_RECYCLE_POLICY_H

#include "preload/next.h"

struct policy {
    /* The headroom is the larger of these. */
    size_t headroom_bytes;
    double headroom_share;
    /*
     * Under a cgroup's limit, the most that the kernel may be unable to take back; else SIZE_MAX.
     */
    size_t firm_bytes_most;
    bool libc_allocator;
    bool several_nodes;
    bool exact_sizes; /* A block serves only the size that it was allocated for. */
    size_t huge_page; /* 0 where advice would do nothing, or could do harm. */
};

extern struct policy policy __attribute__((visibility("hidden")));

/* Reads the environment. False if that, or the allocator, rules recycling out. */
bool policy_start(enum allocator_origin origin);
/* Reads the machine, which a program with no large block is spared. False if that rules it out. */
bool policy_complete(void);

#endif
