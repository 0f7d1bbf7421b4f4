/*
 * Huge pages for blocks that are going to be filled. In one that is not they would multiply memory,
 * so advice needs evidence, and each block that gets it is checked before more is staked.
 */
#ifndef GEMMFAULT_RECYCLE_HUGE_H
#define GEMMFAULT_RECYCLE_HUGE_H

#include "recycle/block.h"

/* For a block whose pages are still to be faulted in. */
void huge_consider(struct block *block);
/* Once the program is done with that block. */
void huge_forget(const struct block *block);
/* For a filled block that keeps being reused: moves it into huge pages. */
void huge_promote(const struct block *block);
/* Before realloc(), which has to copy a block whose mapping is split by advice on a part of it. */
void huge_make_whole(struct block *block);
void huge_after_fork(void);

#endif
