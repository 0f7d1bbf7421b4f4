/*
 * Allocation for the program's own bookkeeping. It does not return NULL: on exhaustion it calls
 * the handler that main() installs. Memory under test comes from src/alloc instead.
 */
#ifndef GEMMFAULT_BASE_HEAP_H
#define GEMMFAULT_BASE_HEAP_H

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

void heap_on_exhaustion(void (*handler)(void));
void *heap_require(void *allocated) __attribute__((returns_nonnull));
void *heap_bytes(size_t bytes) __attribute__((returns_nonnull));
/* Zero-filled. */
void *heap_array(size_t count, size_t size) __attribute__((returns_nonnull));
/* Zero-filled, and on cache lines that hold nothing else. */
void *heap_isolated(size_t bytes) __attribute__((returns_nonnull));
/* Makes room for element `count` of an array that has only ever grown by this function. */
void *heap_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#define APPEND_TO(array, count, ...)                                                               \
    do {                                                                                           \
        (array) = heap_grow(array, count, sizeof(__typeof__(*(array))));                           \
        (array)[count] = (__VA_ARGS__);                                                            \
        (count)++;                                                                                 \
    } while (0)
/* As in APPEND(run, link, value), for the members `links` and `link_count`. */
#define APPEND(owner, noun, ...) APPEND_TO((owner)->noun##s, (owner)->noun##_count, __VA_ARGS__)

/* Two lines of 64 bytes, since processors prefetch them in pairs. */
enum { CACHE_SPAN = 128 };

static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

#endif
