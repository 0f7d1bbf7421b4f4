/*
 * The recycler keeps memory that glibc would give back to the kernel, and hands it out again,
 * cleared, with its pages in place: the *ground* at the top of a heap, and *blocks* that have a
 * mapping of their own. It gives huge pages to new memory. It learns which *kinds* of request are
 * worth either, and stays within the *headroom* above the plain run's peak. Every pointer is
 * glibc's own, so a free() that bypasses the recycler is harmless.
 *
 * These leave errno as the allocator would.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_RECYCLER_H
#define GEMMFAULT_INSIDE_RECYCLER_RECYCLER_H

#include "inside/recycler/budget.h"
#include "inside/recycler/heap.h"
#include "inside/runtime/next.h"

/* Until this is called, and if it finds that it should not act, everything is passed through. */
void recycler_start(enum allocator_origin origin);
/* Does now what the first large block would, and tells whether it acts. */
bool recycler_begin(void);
/* Gives everything up, and makes no system call from then on. */
void recycler_stop(void);

/* These need glibc.is_malloc. `alignment` is 0, or a power of two. */

/* For at least LARGE_BYTES. */
void *recycler_allocate(size_t size, size_t alignment, bool zeroed, const void *caller);
/* For a smaller block that may be from the top of a heap, and has `kept` bytes of its own. */
void recycler_note_small(void *start, size_t kept, size_t alignment);
/* These two take any block, and any size but 0. */
void *recycler_resize(void *start, size_t size, const void *caller);
void recycler_free(void *start);

/* The program is taking memory in some other way. */
void recycler_note_growth(size_t bytes, enum growth_kind growth);
/* It has made a private anonymous mapping, or is about to end one. */
void recycler_note_mapped(void *start, size_t bytes, const void *caller);
void recycler_note_unmapping(void *start, size_t bytes);
/* It is setting something on a range, or giving up its pages. */
enum setting { SETS_HUGE_PAGES, SETS_ANYTHING_ELSE, DROPS_PAGES };
void recycler_note_setting(const void *start, size_t bytes, enum setting setting);
/* It has made a thread, which may run on another NUMA node. */
void recycler_note_thread(void);
/* After an allocation has failed. Returns whether it is worth trying again. */
bool recycler_release_all(void);
/*
 * Gives up what does not fit the headroom, before another program starts. It is safe after vfork(),
 * and in a signal handler.
 */
void recycler_make_way(void);

#endif
