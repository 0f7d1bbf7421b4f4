/* The malloc family as the program sees it. Every call goes on as it was made. */
#include "inside/observer/block.h"
#include "inside/observer/observer.h"
#include "inside/runtime/next.h"
#include "inside/runtime/runtime.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

/* Of small blocks, until the next is shown to the observer. */
static THREAD_LOCAL ptrdiff_t small_bytes_left;

static inline bool is_due(size_t size)
{
    if ((small_bytes_left -= (ptrdiff_t)(size + 2 * sizeof size)) >= 0)
        return false;
    small_bytes_left = SMALL_STEP_BYTES;
    return true;
}

EXPORTED void *malloc(size_t size)
{
    if (size < LARGE_BYTES)
        return is_due(size) ? observer_after_small(next.malloc(size), size) : next.malloc(size);
    const struct observation observation = observer_before(size, BLOCK_MALLOC, false);
    return observer_after(&observation, next.malloc(size));
}

__attribute__((noinline)) static void free_observed(void *ptr)
{
    const struct freed_block freed_block = observer_before_free(ptr, 0);
    next.free(ptr);
    observer_after_free(&freed_block);
}

EXPORTED void free(void *ptr)
{
    (live_may_hold(ptr) ? free_observed : next.free)(ptr);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(nmemb, size, &total))
        return next.calloc(nmemb, size);
    if (total < LARGE_BYTES)
        return is_due(total) ? observer_after_small(next.calloc(nmemb, size), total)
                             : next.calloc(nmemb, size);
    const struct observation observation = observer_before(total, BLOCK_CALLOC, true);
    return observer_after(&observation, next.calloc(nmemb, size));
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    const struct freed_block old =
        live_may_hold(ptr) ? observer_before_free(ptr, size) : (struct freed_block){0};
    if (size < LARGE_BYTES)
        return next.realloc(ptr, size);
    struct observation observation = observer_before(size, BLOCK_MALLOC, true);
    observation.settled = old.resident == old.bytes && old.bytes < size ? old.bytes : 0;
    return observer_after(&observation, next.realloc(ptr, size));
}

/* Those for which fix reuses the holes that glibc passes over. */
static enum block_kind kind_for(size_t alignment)
{
    return alignment > 2 * sizeof alignment && alignment <= (size_t)getpagesize() ? BLOCK_ALIGNED
                                                                                  : BLOCK_MALLOC;
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (size < LARGE_BYTES)
        return next.posix_memalign(memptr, alignment, size);
    const struct observation observation = observer_before(size, kind_for(alignment), false);
    const int refusal = next.posix_memalign(memptr, alignment, size);
    observer_after(&observation, refusal ? NULL : *memptr);
    return refusal;
}

static void *aligned(void *(*allocate)(size_t, size_t), size_t alignment, size_t size)
{
    if (size < LARGE_BYTES)
        return allocate(alignment, size);
    const struct observation observation = observer_before(size, kind_for(alignment), false);
    return observer_after(&observation, allocate(alignment, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return aligned(next.aligned_alloc, alignment, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return aligned(next.memalign, alignment, size);
}

EXPORTED void *valloc(size_t size)
{
    return aligned(next.memalign, (size_t)getpagesize(), size);
}
