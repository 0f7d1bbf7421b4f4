/*
 * The blocks that the program has freed and the recycler keeps. No lock is taken: a block belongs
 * to whichever thread took it off the shelf, so no thread ever waits for another's system call.
 */
#ifndef GEMMFAULT_RECYCLE_SHELF_H
#define GEMMFAULT_RECYCLE_SHELF_H

#include "recycle/block.h"

/* False if the shelf is full. A block with nothing resident only waits there to be freed. */
bool shelf_put(const struct block *block);
/*
 * Takes a block of the request's alignment and node whose size is in a range: the nearest to the
 * request's, and among equals this thread's, and the last that was freed.
 */
bool shelf_take(const struct request *request, size_t least, size_t most, struct block *block);
/* Takes the block that has waited longest, if it was freed before a time. */
bool shelf_take_oldest(int64_t before_ns, bool resident_only, struct block *block);

bool shelf_is_empty(void);
/* Sums over the blocks. */
size_t shelf_capacity_bytes(void);
size_t shelf_resident_bytes(void);
size_t shelf_firm_bytes(void);

#endif
