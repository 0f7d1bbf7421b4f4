/*
 * An *allocator* is a way to get memory that is under test. It opens a *pool*, which hands out
 * *buffers* of one size, each to one owner at a time. Each implementation's own state begins with
 * `struct pool`.
 */
#ifndef GEMMFAULT_LAB_ALLOC_ALLOCATOR_H
#define GEMMFAULT_LAB_ALLOC_ALLOCATOR_H

#include "base/record.h"
#include "lab/alloc/lock.h"
#include "sys/paging.h"

#include <stdint.h>

enum { OVERFLOW_SLOTS = 512 };

struct pool_request {
    size_t bytes;
    struct paging paging;
    struct locking locking;
    size_t slots;
    size_t cached_bytes_most;
    void *library; /* The loaded BLAS, if there is one. */
};

struct buffer {
    char *data;
    void *handle;    /* The allocator's own. */
    bool long_lived; /* Set by the caller, before taking it. */
};

struct pool {
    const struct allocator *allocator;
    struct pool_request request;
};

enum allocator_trait {
    ALLOCATOR_ZEROED = 1 << 0, /* A buffer reads as zeroes. */
    ALLOCATOR_RESIDENT = 1 << 1,
    ALLOCATOR_MAPS = 1 << 2,  /* Maps its own anonymous memory, so it can use hugetlb. */
    ALLOCATOR_LOCKS = 1 << 3, /* Takes a lock of the request's kind on its usual path. */
    ALLOCATOR_ONE_CALLER = 1 << 4,
    ALLOCATOR_MALLOC =
        1 << 5,               /* The program's malloc places a buffer, and chooses its alignment. */
    ALLOCATOR_FRESH = 1 << 6, /* No buffer has been used before. */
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
    /* Optional: sets `real_allocs` and the like. */
    void (*count_up)(struct pool *pool, json_t *sample);
};

extern const struct allocator allocator_arena, allocator_mmap, allocator_malloc, allocator_calloc,
    allocator_aligned, allocator_shm, allocator_reuse, allocator_malloc_serial, allocator_library,
    allocator_slots_global, allocator_slots_locked, allocator_slots_hint, allocator_slots_cas,
    allocator_slots_padded, allocator_slots, allocator_tls, allocator_bins, allocator_bins_global;

/* NULL past the last. */
const char *allocator_name(size_t index);
/* NULL if there is none of that name. */
const struct allocator *allocator_find(const char *name);

/* Whether the allocator of a case or row has a trait. */
bool allocator_has(const json_t *axes, enum allocator_trait trait);

/* NULL with the reason. */
struct pool *pool_open(const struct allocator *allocator, const struct pool_request *request,
                       struct error *error);
/* Every buffer must have been given back. Accepts NULL. */
void pool_close(struct pool *pool);

#endif
