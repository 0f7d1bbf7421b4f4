/*
 * The large blocks that the program is using, by address. No lock is taken. An entry is only a
 * hint, since a free can bypass the recycler, and a block that finds no place simply goes
 * unrecycled.
 */
#ifndef GEMMFAULT_RECYCLE_LIVE_H
#define GEMMFAULT_RECYCLE_LIVE_H

#include "recycle/block.h"

#include <stdatomic.h>

enum { LIVE_BUCKET_BITS = 11, LIVE_BUCKETS = 1 << LIVE_BUCKET_BITS };

extern _Atomic uint8_t live_counts[LIVE_BUCKETS] __attribute__((visibility("hidden")));

static inline size_t live_bucket(const void *start)
{
    return (uintptr_t)start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LIVE_BUCKET_BITS);
}

/* All that most frees cost. */
static inline bool live_may_hold(const void *start)
{
    return atomic_load_explicit(&live_counts[live_bucket(start)], memory_order_relaxed) != 0;
}

void live_add(const struct block *block);
/* False if there is no entry for that address. */
bool live_remove(const void *start, struct block *block);
/*
 * The size that the block at an address was asked for: 0 if unknown, SIZE_MAX if its mapping is
 * split.
 */
size_t live_size(const void *start);
/* Drops the entries of all blocks that overlap a range. */
void live_forget(const void *start, size_t bytes);
/* Has `revise` change the blocks of one kind, until it returns true; and then returns true. */
enum live_kind { LIVE_WITH_LOOSE_SLACK = 1, LIVE_ON_LOAN = 2 };
bool live_revise(enum live_kind kind, bool (*revise)(struct block *block, void *context),
                 void *context);

/*
 * Sums over the entries: the bytes asked for, the most that those have been, the slack, and its
 * firm part.
 */
size_t live_bytes(void);
size_t live_peak_bytes(void);
size_t live_slack_bytes(void);
size_t live_firm_bytes(void);

#endif
