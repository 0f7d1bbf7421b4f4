/*
 * A caching allocator with a bin for each device and power of two. It does not know where memory
 * comes from, and serves the host and the GPU alike.
 *
 * With streams, freeing has two steps. A block that is given back with fences is at once reusable
 * on its own stream, which runs in order, and on any other only when every fence has passed.
 * The source is never called under a lock.
 */
#ifndef GEMMFAULT_LAB_ALLOC_BINS_H
#define GEMMFAULT_LAB_ALLOC_BINS_H

#include "base/error.h"
#include "lab/alloc/lock.h"

enum { BLOCK_FENCES_MOST = 4 };

struct bin_source {
    void *context;
    /* NULL with the reason. */
    void *(*allocate)(void *context, size_t device, size_t bytes, struct error *error);
    void (*release)(void *context, size_t device, void *data, size_t bytes);
    /* The rest only with streams. `record` makes an event if *event is NULL. */
    bool (*record)(void *context, size_t device, size_t stream, void **event, struct error *error);
    bool (*has_passed)(void *context, void *event);
    void (*await)(void *context, void *event);
    void (*discard)(void *context, void *event);
};

struct bins_request {
    struct bin_source source;
    struct locking locking;
    bool one_lock;
    bool host_writes; /* The host runs ahead of every stream, so no block is reusable early. */
    size_t devices, streams;
    size_t cached_bytes_most;
};

/* A point in a stream. One can guard many blocks, of any bins. */
struct fence;
struct bins;
struct bin_block;

struct bins_counts {
    uint64_t hits, real_allocs, frees, real_frees;
    uint64_t wasted_bytes; /* Handed out beyond what was asked, over all takes. */
    uint64_t cached_bytes;
    uint64_t events_made, events_recorded;
};

struct bins *bins_open(const struct bins_request *request);
/* Every block must have been given back, and its fences released by all other bins. Accepts NULL.
 */
void bins_close(struct bins *bins);

/* Out of memory, it empties the cache and tries again. NULL with the reason. */
struct bin_block *bins_take(struct bins *bins, size_t device, size_t stream, size_t bytes,
                            struct error *error);
void *block_data(const struct bin_block *block);
/* The fences must follow every use of the block; at most BLOCK_FENCES_MOST - 1, which stay the
 * caller's. */
void bins_give(struct bins *bins, struct bin_block *block, struct fence *const *fences,
               size_t count);
/* Releases every cached block, waiting for its fences. */
void bins_trim(struct bins *bins);
struct bins_counts bins_count(struct bins *bins);

/* Records a pooled event at the stream's present end. NULL with the reason. */
struct fence *bins_fence(struct bins *bins, size_t device, size_t stream, struct error *error);
void fence_release(struct fence *fence);

#endif
