#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

static void (*on_exhaustion)(void);

void heap_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void *heap_require(void *allocated)
{
    if (allocated)
        return allocated;
    if (on_exhaustion)
        on_exhaustion();
    abort();
}

void *heap_bytes(size_t bytes)
{
    return heap_require(malloc(bytes ? bytes : 1));
}

void *heap_array(size_t count, size_t size)
{
    return heap_require(calloc(count ? count : 1, size));
}

void *heap_isolated(size_t bytes)
{
    const size_t whole = round_up(bytes, CACHE_SPAN);
    return memset(heap_require(aligned_alloc(CACHE_SPAN, whole)), 0, whole);
}

void *heap_grow(void *array, size_t count, size_t size)
{
    /* The capacity is implied: the next power of two. */
    if (count & (count - 1))
        return array;
    return heap_require(reallocarray(array, count ? 2 * count : 1, size));
}
