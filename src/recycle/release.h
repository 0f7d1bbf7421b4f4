/* The ways in which idle memory is given up, at once or when the kernel wants it. */
#ifndef GEMMFAULT_RECYCLE_RELEASE_H
#define GEMMFAULT_RECYCLE_RELEASE_H

#include "recycle/block.h"

enum disposal {
    RETURN_TO_HEAP, /* With its pages, for the block that is about to be allocated. */
    RETURN_TO_KERNEL,
    DRAIN, /* Only its pages go: the block stays on the shelf until the allocator can be called. */
};

/* The oldest block on the shelf, or else some slack. False if there is nothing left to give. */
bool release_one(enum disposal disposal);
/* Every block that was shelved before a time. Returns whether there was any. */
bool release_older(int64_t before_ns, enum disposal disposal);
/* Those, whenever they came, and all the slack that can go. */
bool release_all(void);

/*
 * Lets the kernel take the whole units of a range. Returns their bytes, or SIZE_MAX if it refuses.
 */
size_t release_lazily(char *start, size_t bytes, size_t unit);
/* Whether such pages can be made to go later, while the block around them is in use. */
bool release_can_take_slack(void);
void release_marked(char *start, size_t bytes);

#endif
