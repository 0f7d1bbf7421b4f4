/*
 * What the recycler knows of glibc's malloc, and how it steers it.
 *
 * A block has either a *mapping* of its own, or a place in a *heap*: the main one, or a thread's.
 * New blocks are cut from the heap's *top*, its free end. A request that does not fit there is
 * mapped if it reaches the *map threshold*; otherwise the heap grows by it and a *pad*. A top that
 * reaches the *trim threshold* is cut back to the pad. See mallopt(3).
 *
 * Freeing a mapped block raises both thresholds. Any mallopt() ends that for good, so while the
 * recycler steers, it raises them itself by the same rule.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_GLIBC_H
#define GEMMFAULT_INSIDE_RECYCLER_GLIBC_H

#include "inside/recycler/table.h"

struct glibc {
    bool is_malloc;                               /* Only then may a block's header be read. */
    atomic_bool is_steered;                       /* The user has left the thresholds alone. */
    _Atomic size_t map_threshold, trim_threshold; /* As the plain run has them. */
    _Atomic size_t more_trim, more_pad;           /* What the recycler adds. */
};

extern struct glibc glibc __attribute__((visibility("hidden")));
/* A signal handler that finds this set must not call the allocator. */
extern THREAD_LOCAL bool glibc_is_running;

/* The word before a block has the distance to the next block, and these flags. */
enum { FOLLOWS_USED = 1, IS_MAPPED = 2, IS_OF_THREAD = 4, HEADER_BYTES = 16 };
/* Up to this a freed block waits in a cache, and joins its neighbours only later. */
enum { CACHED_BYTES_MOST = 1056 };

static inline size_t header_of(const char *block)
{
    return ((const size_t *)(const void *)block)[-1];
}

static inline size_t stride_of(const char *block)
{
    return header_of(block) & ~(size_t)7;
}

static inline size_t free_bytes_before(const char *block)
{
    return header_of(block) & FOLLOWS_USED ? 0 : header_of(block - sizeof(size_t));
}

/* What glibc takes beyond a block to align it. */
static inline size_t spare_for_alignment(size_t alignment)
{
    return alignment > HEADER_BYTES ? alignment + 32 : 0;
}

static inline size_t spare_for(const struct request *request)
{
    return spare_for_alignment((size_t)1 << request->alignment_log);
}

/* A top ends with a page, which few other blocks do. */
static inline bool may_border_top(const char *block)
{
    const char *after = block + stride_of(block);
    return !(header_of(block) & IS_MAPPED) &&
           ((uintptr_t)after - HEADER_BYTES + stride_of(after)) % 4096 == 0;
}

/* False if the allocator's headers cannot be read. It steers unless the user has made settings. */
bool glibc_start(void);
/* Puts the thresholds in force. */
void glibc_apply(void);
/* The program's own mallopt(). */
int glibc_option(int option, int value);
/* For a mapped block that is freed, with its bytes in the plain run. Did it raise the thresholds?
 */
bool glibc_note_unmapped(size_t bytes);
/* Those bytes, for a request. */
size_t glibc_mapped_bytes(const struct request *request);
/* A block with a mapping of its own, though the top has room for it; or NULL. */
char *glibc_map(const struct request *request, size_t top_bytes);
/* The opposite: a block from the heap, though that has to grow for it. It may be mapped still. */
char *glibc_carve(size_t size, uint8_t alignment_log);
/* Just as the program asked, but that it is not cleared. */
char *glibc_allocate(size_t size, uint8_t alignment_log);

/*
 * Only a free() trims, and only the heap that its block is in. So the recycler has a *handle* at
 * the bottom of each heap, which it shrinks and grows again.
 */
enum { HANDLE_BYTES = (128 << 10) - 8 };
/* In this thread's heap; or NULL. */
char *glibc_new_handle(void);
/* Trims that heap if its top has at least `least` bytes. False if the handle is lost. */
bool glibc_trim(char *handle, size_t least);

#endif
