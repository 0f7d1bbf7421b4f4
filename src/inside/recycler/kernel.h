/*
 * All that the recycler asks of the kernel, in one table, so that a test can refuse any of it or
 * stand in for another kernel. None of these is a point of cancellation. They may change errno.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_KERNEL_H
#define GEMMFAULT_INSIDE_RECYCLER_KERNEL_H

#include "inside/runtime/runtime.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/* What does not change while a process runs. */
struct kernel_facts {
    unsigned version;    /* 100 times the major number, plus the minor; 0 if it is unknown. */
    size_t huge_page;    /* 0 if there are none. */
    size_t cgroup_limit; /* SIZE_MAX if there is none. */
    bool huge_needs_advice;
    bool strict_overcommit;
    bool several_nodes;
};

struct kernel_usage {
    size_t resident;
    size_t untouched;    /* Mapped for writing, and not resident. */
    size_t address_room; /* Under ulimit -v and -d; SIZE_MAX if neither is set. */
};

/* Each that returns a bool returns whether it worked. Ranges are whole pages. */
struct kernel {
    void (*facts)(struct kernel_facts *facts);
    bool (*usage)(struct kernel_usage *usage);
    bool (*advise)(char *start, size_t bytes, int advice);
    /* A byte for each page, whose lowest bit is set if a read would not fault. */
    bool (*resident)(char *start, size_t bytes, unsigned char *pages);
    /* The bytes in pages of this process's alone, and how many of them come before any gap. */
    bool (*owned)(char *start, size_t bytes, size_t *total, size_t *leading);
    /* From this process's memory, which need not be mapped. */
    bool (*read)(const struct iovec *parts, size_t count, struct iovec into);
    /* Makes a range readable and writable. It fails if any of it is locked. */
    bool (*reset)(char *start, size_t bytes);
    /* Whether splitting a huge page frees its pages of zeros, as it does from Linux 6.12. */
    bool (*split_frees_zeros)(size_t huge_page);
    bool (*has_no_swap)(void);
    bool (*threads_span_nodes)(void);
    unsigned (*node)(void);
    int64_t (*now_ns)(void);
};

extern struct kernel kernel __attribute__((visibility("hidden")));

#endif
