/*
 * Keeps the *ground* of glibc's heaps: the pages at the top that the plain run would give back.
 *
 * glibc still places every block. The recycler only raises the trim threshold, and works out where
 * each heap would end without that. What a block has beyond the pages that the plain run would have
 * kept is *fresh*: there the program must find zeros, and only there does it have to be cleared.
 *
 * A heap is *changed* once it reuses what the plain run would not. Every large block in it counts
 * as fresh from then on.
 *
 * Each heap has a lock of its own, which is never held across a call.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_HEAP_H
#define GEMMFAULT_INSIDE_RECYCLER_HEAP_H

#include "inside/recycler/glibc.h"
#include "inside/recycler/pages.h"

/* Until this is cleared, every block from a heap has to be shown to heap_carve(). */
extern atomic_bool heaps_are_followed __attribute__((visibility("hidden")));
/* While this is above 0, a new block could take the place of a handle. */
extern atomic_int heaps_in_trim __attribute__((visibility("hidden")));

/*
 * A stretch of this thread's heap in which the top can come and go with no new page in the plain
 * run. Small blocks there need not be shown.
 */
extern THREAD_LOCAL const struct settled {
    _Atomic uintptr_t from, to;
} * heap_settled;

static inline bool heap_is_settled(const char *block, size_t before)
{
    return (uintptr_t)block - before >=
               atomic_load_explicit(&heap_settled->from, memory_order_relaxed) &&
           (uintptr_t)block + stride_of(block) <=
               atomic_load_explicit(&heap_settled->to, memory_order_relaxed);
}

struct carving {
    struct heap *heap;
    struct span fresh;
    size_t dirty;     /* The first bytes of that, which may hold old contents... */
    size_t had;       /* ...or may be resident. */
    struct span huge; /* The ground that is in huge pages. */
    struct span run;  /* Small blocks that have been cut since the last such run, if it is long. */
    char *end;        /* Of the heap. */
    bool is_main;
    bool is_dense; /* The run has a header on nearly every page. */
};

/* NULL if there are too many. */
struct heap *heap_of(char *block);
/* Whether a block of several MiB is alone in a successor, as the last one there was. */
bool heap_comes_and_goes_with(char *block, size_t spare);
/* Before a thread's first block, and any block during a trim, for whose end it waits. */
void heap_meet_thread(void);
/*
 * For a block from a heap whose first `kept` bytes are its own already. `spare` is what glibc took
 * from the top beyond the block, and put back.
 */
struct carving heap_carve(char *block, size_t kept, size_t spare);
/* Whether the plain run's top would have had no room for a block that is at the top, to that size.
 */
bool heap_outgrows(char *block, size_t size);
/* Frees a block that the program never saw. Returns the bytes from it to its heap's end. */
size_t heap_put_back(char *block, size_t spare);
/*
 * Before a block is freed, or after some bytes were cut off its end. Returns what joins the top, if
 * that is trimmed.
 */
struct span heap_note_free(char *block, size_t cut_off);
/* Whether the top of this thread's heap has room for that size in the plain run. */
bool heap_would_fit(size_t size);
/* Whether this thread's heap grows for aligned blocks, though it has holes that would hold them. */
bool heap_wastes_holes(void);
/* A range has been put in huge pages, or none is any more. Returns the range that has them now. */
struct span heap_note_huge(struct heap *heap, struct span span);
/* Some have been split, in any heap. */
void heaps_forget_huge(void);
/* Whether a range lies in a heap that is followed. */
bool heap_holds(const void *start, size_t bytes);

/* With the table's lock. These bring `totals.ground` up to date. */
void heap_recount(struct heap *heap);
void heaps_recount(void);
/* With no lock. Gives back all the ground, or only what small blocks have left unseen. */
void heaps_trim(bool all);
/* With no lock. Gives the heaps back to glibc, as soon as the allocator may be called. */
void heaps_leave(void);
/* In a child, where the other threads are gone. */
void heaps_unlock(void);

#endif
