/* A mapping for each buffer. */
#include "lab/alloc/allocator.h"

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
{
    buffer->data = pages_map(&pool->request.paging, pool->request.bytes, error);
    return buffer->data != NULL;
}

static void give(struct pool *pool, struct buffer *buffer)
{
    pages_unmap(&pool->request.paging, buffer->data, pool->request.bytes);
}

const struct allocator allocator_mmap = {
    .name = "mmap",
    .traits = ALLOCATOR_FRESH | ALLOCATOR_ZEROED | ALLOCATOR_MAPS,
    .take = take,
    .give = give,
};
