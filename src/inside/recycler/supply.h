/*
 * Where a request gets its block: from the allocator, or from those that are kept. With that goes
 * the promise that the program finds zeros wherever the plain run would have had new pages.
 *
 * While only blocks that glibc always maps are kept, its heap is as in the plain run. Once any
 * other is kept, the heap is *changed*. Which of its blocks would have been new cannot be known
 * from then on, so all large ones are cleared.
 *
 * All of these are called without the lock.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_SUPPLY_H
#define GEMMFAULT_INSIDE_RECYCLER_SUPPLY_H

#include "inside/recycler/kinds.h"
#include "inside/recycler/table.h"

extern atomic_bool heap_is_changed __attribute__((visibility("hidden")));

bool has_own_mapping(char *start);
bool is_always_mapped(size_t size);

/* Just as the program asked. */
char *supply_plain(const struct request *request);
/* With its zeros, by no system call of ours. */
char *supply_unaided(const struct request *request);
/* With its zeros, and followed if it may be worth keeping. */
char *supply_new(const struct request *request, enum service service);
/* Whether a request may go to supply_unaided(), as most do while the heap reuses its blocks. */
bool supply_passes_over(const struct request *request);
/* The heap can have room even for a size that is otherwise mapped, and the plain run then uses it.
 */
bool supply_would_use_heap(const struct request *request);
/* As realloc(). `may_call` is false if no system call of ours may be made. */
char *supply_resize(void *start, size_t size, bool may_call);

/* reuse.c: A recycled block is kept as it is freed, chosen for a request, and handed out. */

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
