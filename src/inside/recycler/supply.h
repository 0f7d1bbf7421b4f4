/*
 * What a new block gets before the program does: zeros where the plain run has new pages, pages
 * that were kept, and huge pages if it is likely to be filled.
 *
 * These take the lock themselves. Without `acting` they make no system call, and still leave zeros.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_SUPPLY_H
#define GEMMFAULT_INSIDE_RECYCLER_SUPPLY_H

#include "inside/recycler/heap.h"

/* A large block, where the plain run has it: in a heap, or mapped. */
char *supply_large(const struct request *request, bool acting);
/* For a block from a heap, whose first `kept` bytes are its own already. */
void supply_ground(char *start, size_t kept, const struct request *request, bool acting);
/* The rest of the work on small blocks, when the carving has a run. */
void supply_run(struct carving *carving);

/* reuse.c: A mapped block is kept as it is freed, chosen for a request, and handed out. */

/* With the lock, which it lets go of. It keeps the block if that `pays`, or else frees it. */
void reuse_keep(struct block *entry, bool pays);
/* With the lock: the kept block that suits a request best, or NULL. */
struct block *reuse_choose(const struct request *request);
/* With the lock, which it lets go of. It frees a new block, and resizes and clears a kept one in
 * its place. NULL if that fails. */
char *reuse_hand_out(struct block *entry, const struct request *request, char *unused);
/* The same for a new mapping, which gets huge pages if it is likely to be filled. */
void reuse_hand_out_new(struct block *block);
/*
 * Without the lock, for a held block that has resident pages: clears its first `dirty` bytes, sees
 * to it that all beyond its `firm` bytes can be taken back, and puts it in the table.
 */
void reuse_lend(struct block *block, struct span huge, size_t dirty);

#endif
