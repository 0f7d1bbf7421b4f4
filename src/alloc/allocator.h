/*
 * The allocators under test. A descriptor opens a pool, which hands out buffers of one size.
 * Each implementation's own state begins with `struct pool`.
 */
#ifndef GEMMFAULT_ALLOC_ALLOCATOR_H
#define GEMMFAULT_ALLOC_ALLOCATOR_H

#include "alloc/pages.h"

#include <stdint.h>

struct pool_request {
    size_t bytes;
    struct paging paging;
};

struct buffer {
    char *data;
    void *handle; /* The allocator's own. */
};

struct pool {
    const struct allocator *allocator;
    struct pool_request request;
};

enum allocator_trait {
    ALLOCATOR_ZEROED = 1 << 0,  /* A buffer reads as zeroes. */
    ALLOCATOR_UNTIMED = 1 << 1, /* Taking and giving back are no part of the measurement. */
    ALLOCATOR_RESIDENT = 1 << 2,
    ALLOCATOR_MAPS = 1 << 3, /* Maps its own anonymous memory, so it can use hugetlb. */
};

struct allocator {
    const char *name;
    unsigned traits;
    size_t state_bytes; /* Of the struct that begins with `struct pool`; 0 if it adds nothing. */
    /* Optional: these two set up and tear down the zeroed state. */
    bool (*open)(struct pool *pool, struct error *error);
    void (*close)(struct pool *pool);
    /* Only for a window: replaces it with one of `count` fresh buffers. */
    bool (*renew)(struct pool *pool, size_t count, struct error *error);
    bool (*take)(struct pool *pool, struct buffer *buffer, struct error *error);
    /* NULL if there is nothing to do. */
    void (*give)(struct pool *pool, struct buffer *buffer);
};

extern const struct allocator allocator_arena, allocator_mmap, allocator_malloc, allocator_calloc,
    allocator_aligned, allocator_shm, allocator_reuse;

/* NULL past the last. */
const char *allocator_name(size_t index);
/* NULL if there is none of that name. */
const struct allocator *allocator_find(const char *name);

/* NULL with the reason. */
struct pool *pool_open(const struct allocator *allocator, const struct pool_request *request,
                       struct error *error);
/* Every buffer must have been given back. Accepts NULL. */
void pool_close(struct pool *pool);

#endif
