/* The round of a recycled block: it is kept as it is freed, chosen for a request, and handed out.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_REUSE_H
#define GEMMFAULT_INSIDE_RECYCLER_REUSE_H

#include "inside/recycler/table.h"

/* With the lock, which it lets go of. It keeps a block that the program frees, or else frees it. */
void reuse_keep(struct block *entry);
/* With the lock: the kept block that suits a request best, or NULL. */
struct block *reuse_choose(const struct request *request);
/*
 * With the lock, which it lets go of. It resizes and clears a kept block, and follows it
 * as one in use. NULL if that came to nothing.
 */
char *reuse_hand_out(struct block *entry, const struct request *request);
/* The same for a new block with a mapping of its own, which gets huge pages if it will be filled.
 */
void reuse_hand_out_new(struct block *block);

#endif
