/* The inside of a fence, and the pool that they come from. Only bins.c needs this. */
#ifndef GEMMFAULT_LAB_ALLOC_FENCE_H
#define GEMMFAULT_LAB_ALLOC_FENCE_H

#include "base/heap.h"
#include "lab/alloc/bins.h"

struct fence {
    struct fence_pool *pool;
    void *event;
    size_t stream;
    atomic_size_t holders;
    atomic_bool passed;
    struct fence *next;
};

/* One for each device, since an event belongs to one. Start from zeroes, and set the lock up. */
struct fence_pool {
    _Alignas(CACHE_SPAN) const struct bins_request *request;
    struct lock lock;
    struct fence *spare;
    uint64_t made, recorded;
};

struct fence *fence_record(struct fence_pool *pool, size_t device, size_t stream,
                           struct error *error);
bool fence_has_passed(struct fence *fence);
void fence_await(struct fence *fence);
void fence_pool_empty(struct fence_pool *pool);

#endif
