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
#define LARGE_BYTES             (64 * KIB)  /* Smaller ones are followed only in runs. zeros.sh */
#define RUN_BYTES               (1 * MIB)   /* Of small blocks. ground.sh: objects */
#define UNCACHED_BYTES_LEAST    (8 * MIB)   /* That may be cleared past the caches. make bench: programs */
#define BLOCKS_MOST             8192        /* That are followed at once. unit: full table */

/* glibc. */
#define GLIBC_PAD_BYTES         (128 * KIB) /* Also where its thresholds start. zeros.sh */
#define ALWAYS_MAPPED_BYTES     (32 * MIB)  /* Its map threshold stops here. recycle.sh: malloc */
#define END_DOUBT_BYTES         (8 * KIB)   /* In where the plain run's heap ends. zeros.sh */
#define VISITS_CLEARED          8           /* Of a block to a place that it reuses. zeros.sh */
#define NEW_BYTES_MOST          (256 * MIB) /* That are remembered to pay for those. zeros.sh */
#define HOLE_BYTES_MOST         (32 * MIB)  /* That aligned blocks may pass over. ground.sh: holes */

/* Huge pages. */
#define HUGE_PAD_BYTES          (8 * MIB)   /* The main heap's steps. ground.sh: arrays */
#define HUGE_MAPPING_BYTES      (4 * MIB)   /* The least of a program's own. ground.sh: mapped */
#define HUGE_NS_PER_KIB         1000        /* Slower ones lose to small pages. unit: slow */
#define HUGE_SAVED_NS_MOST      30000000    /* That quick ones can pay for slow ones. unit: slow */
#define LOSS_ONE_PART_IN        20          /* Of the time may go on slow ones. unit: slow */
#define REUSES_BEFORE_HUGE      2           /* A move to them pays by then. make bench: programs */
#define NODES_INTERVAL_NS       1000000000  /* Between looks at where threads may run. tests/vm */

/* Evidence. */
#define SAMPLE_PAGES            16          /* That are read to see if a block is written. hoard */
#define SAMPLED_BYTES_LEAST     (64 * KIB)  /* For each of those. make bench: programs */
#define FILLED_SHARE_LEAST      0.2         /* Below this, clearing costs more than faults. sparse */
#define FILLED_SHARE_WHOLE      0.9         /* From this, huge pages waste little. recycle.sh: huge */
#define CREDIT_FOR_FILLED       4           /* Blocks cleared per block seen written. harms.sh: copied */
#define CREDIT_DOUBLINGS_MOST   8           /* Of that, and of the pause. recycle.sh: zeros */
#define REUSED_PER_REFAULTED    12          /* Bytes cleared for the cost of one faulted. recycle.sh: mixed */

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
