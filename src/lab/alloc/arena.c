/* A window of outputs in one mapping, each on pages of its own, renewed outside the timing. */
#include "lab/alloc/allocator.h"

#include "base/heap.h"
#include "sys/bare/region.h"

struct arena {
    struct pool pool;
    char *window;
    size_t bytes, used;
};

static size_t stride(const struct pool *pool)
{
    return round_up(pool->request.bytes, pool->request.paging.unit);
}

static void unmap_window(struct pool *pool)
{
    struct arena *arena = (struct arena *)pool;
    pages_unmap(&pool->request.paging, arena->window, arena->bytes);
    arena->window = NULL;
}

static bool renew(struct pool *pool, size_t count, struct error *error)
{
    struct arena *arena = (struct arena *)pool;
    unmap_window(pool);
    /* In THP mode `always`, outputs too small for a huge page would share one, and not be fresh. */
    struct paging paging = pool->request.paging;
    if (paging.huge == HUGE_SYSTEM && pool->request.bytes < huge_page_size())
        paging.huge = HUGE_NO;
    arena->bytes = count * stride(pool);
    arena->used = 0;
    arena->window = pages_map(&paging, arena->bytes, error);
    return arena->window != NULL;
}

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
{
    struct arena *arena = (struct arena *)pool;
    if (!arena->window || arena->used == arena->bytes)
        return FAIL(error, "the window of outputs is used up");
    buffer->data = arena->window + arena->used;
    arena->used += stride(pool);
    return true;
}

const struct allocator allocator_arena = {
    .name = "arena",
    .traits = ALLOCATOR_FRESH | ALLOCATOR_ZEROED | ALLOCATOR_ONE_CALLER | ALLOCATOR_MAPS,
    .state_bytes = sizeof(struct arena),
    .close = unmap_window,
    .renew = renew,
    .take = take,
};
