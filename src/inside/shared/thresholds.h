/*
 * The recycler's constants, each with the check that depends on it: "unit" is recycler_test.c, and
 * all are in tests/inside. trace reads them too, to promise what fix will do.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_THRESHOLDS_H
#define GEMMFAULT_INSIDE_SHARED_THRESHOLDS_H

#include <stddef.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

// clang-format off
/* Blocks. */
#define LARGE_BYTES             (64 * KIB)  /* Smaller ones pass through. zeros.sh */
#define NEVER_MAPPED_BYTES      (128 * KIB) /* glibc maps none below this. zeros.sh: scratch */
#define ALWAYS_MAPPED_BYTES     (32 * MIB)  /* Nor puts any in new heap from here. recycle.sh: heap */
#define BLOCKS_MOST             8192        /* That are followed at once. unit: full table */
#define MAPPED_BLOCKS_MOST      2048        /* That get a mapping from us. recycle.sh: mappings */
#define SCRATCH_REPEATS         4           /* Until glibc surely reuses it. zeros.sh: scratch */

/* Evidence. */
#define SAMPLE_PAGES            16          /* That are read to see if a block is written. hoard */
#define FILLED_SHARE_LEAST      0.2         /* Below this, clearing costs more than faults. sparse */
#define FILLED_SHARE_WHOLE      0.9         /* From this, huge pages waste little. recycle.sh: huge */
#define CREDIT_FOR_FILLED       4           /* Blocks cleared per block seen written. harms.sh: copied */
#define CREDIT_DOUBLINGS_MOST   8           /* Of that, and of the pause. recycle.sh: zeros */
#define REUSED_PER_REFAULTED    12          /* Bytes cleared for the cost of one faulted. unit: heap */
#define FIRST_TOUCHED_PER_REFAULTED 2       /* Bytes of growth that outweigh one. recycle.sh: churn */
#define HEAP_REFAULT_BYTES      (8 * MIB)   /* Before the heap is changed at all. recycle.sh: reuses */
#define HEAP_HISTORY_BYTES      (256 * MIB) /* The most that the past can weigh. unit: heap */
#define HEAP_SAMPLE_ONE_IN      32          /* Blocks looked at while it reuses. make bench: recycle */
#define REUSES_BEFORE_HUGE      2           /* A move to huge pages pays by then. make bench: programs */

/* Memory. */
#define HEADROOM_SHARE          0.25        /* Of the plain run's peak... */
#define HEADROOM_BYTES_LEAST    (32 * MIB)  /* ...or this. Every check of the headroom. */
#define RESERVE_SHARE           0.25        /* Of the headroom, for errors of sampling... */
#define RESERVE_BYTES           (6 * MIB)   /* ...and growth between looks. recycle.sh: small */
#define UNMARKED_BYTES_MOST     (64 * MIB)  /* Kept without MADV_FREE. recycle.sh: idle */
#define CGROUP_ONE_PART_IN      128         /* Of its limit may be unmarked. tests/vm */
#define ADDRESS_RESERVE_BYTES   (64 * MIB)  /* Left under ulimit -v for the stack. recycle.sh */
#define LOOK_BYTES              (1 * MIB)   /* Of growth between looks. recycle.sh: small */
#define LOOK_INTERVAL_NS        2000000     /* For growth that makes no call. recycle.sh: later */
#define IDLE_NS                 10000000000 /* Until a kept block goes. unit: idle */
#define SAMPLING_ONE_PART_IN    20          /* Of the time, for blocks in use. make bench: programs */
// clang-format on

#endif
