/* The same buffer every time: the floor for any allocator. */
#include "lab/alloc/allocator.h"

struct reuse {
    struct pool pool;
    char *data;
};

static bool map_once(struct pool *pool, struct error *error)
{
    struct reuse *reuse = (struct reuse *)pool;
    reuse->data = pages_map(&pool->request.paging, pool->request.bytes, error);
    return reuse->data != NULL;
}

static void unmap(struct pool *pool)
{
    pages_unmap(&pool->request.paging, ((struct reuse *)pool)->data, pool->request.bytes);
}

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
{
    (void)error;
    buffer->data = ((struct reuse *)pool)->data;
    return true;
}

const struct allocator allocator_reuse = {
    .name = "reuse",
    .traits = ALLOCATOR_RESIDENT | ALLOCATOR_MAPS | ALLOCATOR_ONE_CALLER,
    .state_bytes = sizeof(struct reuse),
    .open = map_once,
    .close = unmap,
    .take = take,
};
