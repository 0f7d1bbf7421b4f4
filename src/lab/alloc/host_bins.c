/* The size bins over anonymous mappings. */
#include "lab/alloc/allocator.h"

#include "lab/alloc/bins.h"

struct host_bins {
    struct pool pool;
    struct bins *bins;
};

static void *map(void *paging, size_t device, size_t bytes, struct error *error)
{
    (void)device;
    return pages_map(paging, bytes, error);
}

static void unmap(void *paging, size_t device, void *data, size_t bytes)
{
    (void)device;
    pages_unmap(paging, data, bytes);
}

static bool open_bins(struct pool *pool, struct error *error)
{
    (void)error;
    ((struct host_bins *)pool)->bins = bins_open(&(struct bins_request){
        .source = {.context = &pool->request.paging, .allocate = map, .release = unmap},
        .locking = pool->request.locking,
        .one_lock = pool->allocator == &allocator_bins_global,
        .devices = 1,
        .streams = 1,
        .cached_bytes_most = pool->request.cached_bytes_most,
    });
    return true;
}

static void close_bins(struct pool *pool)
{
    bins_close(((struct host_bins *)pool)->bins);
}

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
{
    buffer->handle = bins_take(((struct host_bins *)pool)->bins, 0, 0, pool->request.bytes, error);
    buffer->data = buffer->handle ? block_data(buffer->handle) : NULL;
    return buffer->handle != NULL;
}

static void give(struct pool *pool, struct buffer *buffer)
{
    bins_give(((struct host_bins *)pool)->bins, buffer->handle, NULL, 0);
}

static void count_up(struct pool *pool, json_t *sample)
{
    const struct bins_counts counts = bins_count(((struct host_bins *)pool)->bins);
    record_set_count(sample, "real_allocs", counts.real_allocs);
    record_set_count(sample, "real_frees", counts.real_frees);
    record_set_count(sample, "hits", counts.hits);
    record_set_real(sample, "wasted_bytes",
                    (double)counts.wasted_bytes / (double)(counts.hits + counts.real_allocs));
}

#define BINS                                                                                       \
    .traits = ALLOCATOR_MAPS | ALLOCATOR_LOCKS, .state_bytes = sizeof(struct host_bins),           \
    .open = open_bins, .close = close_bins, .take = take, .give = give, .count_up = count_up

const struct allocator allocator_bins = {.name = "bins", BINS};
const struct allocator allocator_bins_global = {.name = "bins-global", BINS};
