/* The blocks in use that are being followed, by address. All but live_may_hold() need the lock. */
#ifndef GEMMFAULT_INSIDE_OBSERVER_LIVE_H
#define GEMMFAULT_INSIDE_OBSERVER_LIVE_H

#include "inside/observer/block.h"

enum { LIVE_FILTER_BITS = 17 };

extern _Atomic uint8_t live_filter[1 << LIVE_FILTER_BITS] __attribute__((visibility("hidden")));

static inline _Atomic uint8_t *live_count(const void *start)
{
    return &live_filter[(uintptr_t)start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LIVE_FILTER_BITS)];
}

/* All that most frees cost. */
static inline bool live_may_hold(const void *start)
{
    return atomic_load_explicit(live_count(start), memory_order_relaxed) != 0;
}

/* Blocks that it overlaps were freed unseen, and are dropped. If there are too many, others end. */
void live_add(const struct block *block);
/* The first that overlaps a range, or NULL. Valid until the next change. */
struct block *live_find(const void *start, size_t bytes);
void live_remove(struct block *block);
/* Now and then looks at the older ones, so that a program that is killed loses little. */
void live_review(void);
/* As the process ends, or without a look in a forked child. */
void live_clear(bool ending);

#endif
