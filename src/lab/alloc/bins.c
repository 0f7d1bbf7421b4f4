#include "lab/alloc/bins.h"

#include "base/text.h"
#include "lab/alloc/fence.h"

#include <stdlib.h>

enum { SMALLEST_SHIFT = 8, SIZES = 44, QUERIES_MOST = 8 };

/* Circular and doubly linked, so that a block leaves any list in constant time. */
struct link {
    struct link *previous, *next;
    struct bin_block *block;
};

struct bin_block {
    void *data;
    struct bin *bin;
    size_t stream; /* That it was last taken for. */
    struct link in_bin, in_stream;
    struct fence *fences[BLOCK_FENCES_MOST];
    size_t fence_count;
};

struct bin {
    _Alignas(CACHE_SPAN) struct lock own_lock;
    struct lock *lock;
    size_t device, bytes;
    /* Every cached block, the next to try first: those with no fence, then the oldest. */
    struct link cached;
    struct link *by_stream; /* Those that a stream may have without asking; newest first. */
    uint64_t hits, frees, wasted_bytes;
};

struct bins {
    struct bins_request request;
    struct bin *bins;
    struct fence_pool *fences;
    _Alignas(CACHE_SPAN) _Atomic uint64_t cached_bytes;
    _Atomic uint64_t real_allocs, real_frees;
};

static void link_reset(struct link *link, struct bin_block *block)
{
    *link = (struct link){link, link, block};
}

static void link_after(struct link *place, struct link *link)
{
    link->previous = place;
    link->next = place->next;
    place->next->previous = link;
    place->next = link;
}

static void link_remove(struct link *link)
{
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that a freed block left its list.
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link_reset(link, link->block);
}

static size_t size_index(size_t bytes)
{
    return bytes <= 1 << SMALLEST_SHIFT
               ? 0
               : (size_t)(64 - SMALLEST_SHIFT - __builtin_clzll(bytes - 1));
}

struct bins *bins_open(const struct bins_request *request)
{
    struct bins *bins = heap_isolated(sizeof *bins);
    bins->request = *request;
    bins->bins = heap_isolated(request->devices * SIZES * sizeof *bins->bins);
    bins->fences = heap_isolated(request->devices * sizeof *bins->fences);
    for (size_t i = 0; i < request->devices * SIZES; i++) {
        struct bin *bin = &bins->bins[i];
        request->locking.kind->init(&bin->own_lock);
        bin->lock = &bins->bins[request->one_lock ? 0 : i].own_lock;
        bin->device = i / SIZES;
        bin->bytes = (size_t)1 << (SMALLEST_SHIFT + i % SIZES);
        link_reset(&bin->cached, NULL);
        bin->by_stream = heap_isolated(request->streams * sizeof *bin->by_stream);
        for (size_t stream = 0; stream < request->streams; stream++)
            link_reset(&bin->by_stream[stream], NULL);
    }
    for (size_t device = 0; device < request->devices; device++) {
        bins->fences[device].request = &bins->request;
        request->locking.kind->init(&bins->fences[device].lock);
    }
    return bins;
}

static void drop_fences(struct bin_block *block)
{
    while (block->fence_count)
        fence_release(block->fences[--block->fence_count]);
}

static void destroy(struct bins *bins, struct bin_block *block)
{
    for (size_t i = 0; i < block->fence_count; i++)
        fence_await(block->fences[i]);
    drop_fences(block);
    const struct bin_source *source = &bins->request.source;
    source->release(source->context, block->bin->device, block->data, block->bin->bytes);

    bins->real_frees++;
    free(block);
}

/* Under the bin's lock. */
static void shelve(const struct bins *bins, struct bin_block *block)
{
    struct bin *bin = block->bin;
    bool in_order = !bins->request.host_writes || !block->fence_count;
    for (size_t i = 0; i < block->fence_count; i++)
        in_order = in_order && block->fences[i]->stream == block->stream;
    link_after(block->fence_count ? bin->cached.previous : &bin->cached, &block->in_bin);
    if (in_order)
        link_after(&bin->by_stream[block->stream], &block->in_stream);
}

/* Under the bin's lock. NULL if the list is empty. */
static struct bin_block *unshelve_first(struct link *list)
{
    struct bin_block *block = list->next->block;
    if (block) {
        link_remove(&block->in_bin);
        link_remove(&block->in_stream);
    }
    return block;
}

static bool all_passed(const struct bin_block *block)
{
    for (size_t i = 0; i < block->fence_count; i++)
        if (!fence_has_passed(block->fences[i]))
            return false;
    return true;
}

static struct bin_block *take_cached(struct bins *bins, struct bin *bin, size_t stream,
                                     size_t wasted)
{
    const struct locking *locking = &bins->request.locking;
    lock_acquire(locking, bin->lock);
    struct bin_block *block = unshelve_first(&bin->by_stream[stream]);
    const struct bin_block *first_asked = NULL;
    for (size_t asked = 0; !block && asked < QUERIES_MOST && bin->cached.next->block != first_asked;
         asked++) {
        block = unshelve_first(&bin->cached);
        if (!block || !block->fence_count)
            break;
        /* Off the shelf it is this thread's alone, so its events can be asked without the lock. */
        lock_release(locking, bin->lock);
        const bool passed = all_passed(block);
        if (passed)
            drop_fences(block);
        lock_acquire(locking, bin->lock);
        if (!passed) {
            shelve(bins, block);
            first_asked = first_asked ? first_asked : block;
            block = NULL;
        }
    }
    bin->hits += block != NULL;
    bin->wasted_bytes += wasted;
    lock_release(locking, bin->lock);
    if (block)
        bins->cached_bytes -= bin->bytes;
    return block;
}

static struct bin_block *take_new(struct bins *bins, struct bin *bin, struct error *error)
{
    const struct bin_source *source = &bins->request.source;
    void *data = source->allocate(source->context, bin->device, bin->bytes, error);
    if (!data) {
        bins_trim(bins);
        data = source->allocate(source->context, bin->device, bin->bytes, error);
    }
    if (!data) {
        error_set(error, error->status,
                  "out of memory for a block of %s, even with the cache emptied: %s",
                  text_size((double)bin->bytes).text, error->message);
        return NULL;
    }
    bins->real_allocs++;

    struct bin_block *block = heap_isolated(sizeof *block);
    *block = (struct bin_block){.data = data, .bin = bin};
    link_reset(&block->in_bin, block);
    link_reset(&block->in_stream, block);
    return block;
}

struct bin_block *bins_take(struct bins *bins, size_t device, size_t stream, size_t bytes,
                            struct error *error)
{
    if (size_index(bytes) >= SIZES) {
        error_set(error, STATUS_UNSUPPORTED, "no bin holds %s", text_size((double)bytes).text);
        return NULL;
    }
    struct bin *bin = &bins->bins[device * SIZES + size_index(bytes)];
    struct bin_block *block = take_cached(bins, bin, stream, bin->bytes - bytes);
    block = block ? block : take_new(bins, bin, error);
    if (block)
        block->stream = stream;
    return block;
}

void *block_data(const struct bin_block *block)
{
    return block->data;
}

/* A block that its own stream took early still has that stream's fence, unless a later one comes.
 */
static void set_fences(struct bin_block *block, struct fence *const *fences, size_t count)
{
    bool superseded = false;
    for (size_t i = 0; i < count; i++)
        superseded |= fences[i]->stream == block->stream;
    while (block->fence_count > !superseded) {
        struct fence *inherited = block->fences[--block->fence_count];
        if (!superseded)
            fence_await(inherited);
        fence_release(inherited);
    }
    for (size_t i = 0; i < count; i++) {
        fences[i]->holders++;
        block->fences[block->fence_count++] = fences[i];
    }
}

void bins_give(struct bins *bins, struct bin_block *block, struct fence *const *fences,
               size_t count)
{
    struct bin *bin = block->bin;
    set_fences(block, fences, count);
    const bool kept = atomic_fetch_add(&bins->cached_bytes, bin->bytes) + bin->bytes <=
                      bins->request.cached_bytes_most;
    lock_acquire(&bins->request.locking, bin->lock);
    bin->frees++;
    if (kept)
        shelve(bins, block);
    lock_release(&bins->request.locking, bin->lock);
    if (!kept) {
        bins->cached_bytes -= bin->bytes;
        destroy(bins, block);
    }
}

void bins_trim(struct bins *bins)
{
    for (size_t i = 0; i < bins->request.devices * SIZES; i++) {
        struct bin *bin = &bins->bins[i];
        for (;;) {
            lock_acquire(&bins->request.locking, bin->lock);
            struct bin_block *block = unshelve_first(&bin->cached);
            lock_release(&bins->request.locking, bin->lock);
            if (!block)
                break;
            bins->cached_bytes -= bin->bytes;
            destroy(bins, block);
        }
    }
}

struct bins_counts bins_count(struct bins *bins)
{
    const struct locking *locking = &bins->request.locking;
    struct bins_counts counts = {.real_allocs = bins->real_allocs,
                                 .real_frees = bins->real_frees,
                                 .cached_bytes = bins->cached_bytes};
    for (struct bin *bin = bins->bins; bin < bins->bins + bins->request.devices * SIZES; bin++) {
        lock_acquire(locking, bin->lock);
        counts.hits += bin->hits;
        counts.frees += bin->frees;
        counts.wasted_bytes += bin->wasted_bytes;
        lock_release(locking, bin->lock);
    }
    for (struct fence_pool *pool = bins->fences; pool < bins->fences + bins->request.devices;
         pool++) {
        lock_acquire(locking, &pool->lock);
        counts.events_made += pool->made;
        counts.events_recorded += pool->recorded;
        lock_release(locking, &pool->lock);
    }
    return counts;
}

struct fence *bins_fence(struct bins *bins, size_t device, size_t stream, struct error *error)
{
    return fence_record(&bins->fences[device], device, stream, error);
}

void bins_close(struct bins *bins)
{
    if (!bins)
        return;
    bins_trim(bins);
    for (size_t device = 0; device < bins->request.devices; device++)
        fence_pool_empty(&bins->fences[device]);
    for (size_t i = 0; i < bins->request.devices * SIZES; i++)
        free(bins->bins[i].by_stream);
    free(bins->fences);
    free(bins->bins);
    free(bins);
}
