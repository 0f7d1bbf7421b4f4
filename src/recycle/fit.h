/* Matches requests with kept blocks, whose sizes are seldom quite the same. */
#ifndef GEMMFAULT_RECYCLE_FIT_H
#define GEMMFAULT_RECYCLE_FIT_H

#include "recycle/block.h"

/* Takes a block off the shelf to serve a request. One that is `growing` may get a far larger one.
 */
bool fit_take(const struct request *request, bool growing, struct block *block);
/* For a new block: the bytes to ask for beyond the request, if sizes are seen to be growing. */
size_t fit_room_to_grow(const struct request *request);

#endif
