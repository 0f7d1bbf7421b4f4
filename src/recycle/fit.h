/* Matches requests with kept blocks, whose sizes are seldom quite the same. */
#ifndef GEMMFAULT_RECYCLE_FIT_H
#define GEMMFAULT_RECYCLE_FIT_H

#include "recycle/block.h"

/*
 * Takes a block off the shelf to serve a request. One that is `growing` may get a far larger one.
 */
bool fit_take(const struct request *request, bool growing, struct block *block);
/* For a new block: the bytes to ask for beyond the request, if sizes are seen to be growing. */
size_t fit_room_to_grow(const struct request *request);
/* Whether a block that is to shrink can stay whole, for the next request of its first size. */
bool fit_shrink(struct block *block, size_t size);
/* Whether a freed block is unlikely to fit anything, and is of more use to the allocator. */
bool fit_is_left_to_heap(const struct block *block);
/*
 * Before a block of a new size is allocated: gives a strained heap back what it could be made of.
 */
void fit_clear_heap_for(const struct request *request);

#endif
