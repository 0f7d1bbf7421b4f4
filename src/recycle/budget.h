/* Keeps the process within the headroom of the peak that it would have had. */
#ifndef GEMMFAULT_RECYCLE_BUDGET_H
#define GEMMFAULT_RECYCLE_BUDGET_H

#include "recycle/block.h"

enum growth {
    GROWTH_BLOCK,    /* A large block from the allocator. */
    GROWTH_REMAPPED, /* More of one that has a mapping to itself. */
    GROWTH_SMALL,    /* Small blocks, in unknown number. */
    GROWTH_MAPPING,  /* The caller may be an allocator, and hold its locks. */
};

/* Gives up as much as that growth needs. */
void budget_make_room(size_t bytes, enum growth growth);
/* Whether blocks kept from the heap have had to be given back, and so have only fragmented it. */
bool budget_strains_heap(void);
/* Whether a new block of that size would cost the shelf anything. */
bool budget_is_tight(size_t bytes);
/* The same for a child process, whose size is unknown. It does not call the allocator. */
void budget_make_way(void);
/*
 * Shelves a block, leaving it for the kernel to take unless little is kept. False if it cannot. One
 * that we have `copied` would never have been resident beside its copy.
 */
bool budget_keep(struct block *block, bool copied);

/* How much firm slack there may be, in blocks that are larger than their use, and how much more. */
size_t budget_slack_most(void);
size_t budget_slack_room(void);
/* Leaves most of a block beyond `size` for the kernel to take, so that it needs little of that. */
bool budget_loosen_slack(struct block *block, size_t size);
/* How much may be staked on a guess that memory is about to be filled. */
size_t budget_credit(void);

#endif
