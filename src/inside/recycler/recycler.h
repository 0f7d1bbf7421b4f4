/*
 * The recycler *keeps* large *blocks* that the program frees, and hands them out again, cleared,
 * with their pages in place. It learns which *kinds* of request are worth that, and stays within
 * the *headroom* above the plain run's peak. Every pointer is one from the program's own allocator,
 * so a call that bypasses the recycler is harmless. Under glibc, every kept block has a mapping to
 * itself.
 *
 * These leave errno as the allocator would, and do nothing while the thread is in one of them.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_RECYCLER_H
#define GEMMFAULT_INSIDE_RECYCLER_RECYCLER_H

#include "inside/recycler/budget.h"
#include "inside/runtime/next.h"

/* Until this is called, and if it finds that it should not act, everything is passed through. */
void recycler_start(enum allocator_origin origin);
/* Gives everything up, and makes no system call from then on. */
void recycler_stop(void);

/* Whether this thread is in one of these, so that a call is the allocator's own. */
bool recycler_is_calling(void);

/* For at least LARGE_BYTES. `alignment` is 0, or valid for posix_memalign(). */
void *recycler_allocate(size_t size, size_t alignment, bool zeroed, const void *caller);
/* These two take any pointer and size. */
void *recycler_resize(void *start, size_t size, const void *caller);
void recycler_free(void *start);

/* Tells it that the program is taking memory in some other way. */
void recycler_note_growth(size_t bytes, enum growth growth);
/* The program is setting something on a range: advice for huge pages, or anything else. */
void recycler_note_setting(const void *start, size_t bytes, bool huge_pages);
/* After an allocation has failed. Returns whether it is worth trying again. */
bool recycler_release_all(void);
/*
 * Gives up what does not fit the headroom, before another program starts. It is safe after vfork(),
 * and in a signal handler.
 */
void recycler_make_way(void);

#endif
