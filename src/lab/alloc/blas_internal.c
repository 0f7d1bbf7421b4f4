/* OpenBLAS's own allocator of work buffers, where the library exports it. */
#include "lab/alloc/allocator.h"

#include "base/text.h"
#include "blas/bare/spelling.h"

/* The least that OpenBLAS gives on any 64-bit target. */
#define BUFFER_BYTES 0x1p24

struct library_pool {
    struct pool pool;
    void *(*allocate)(int);
    void (*release)(void *);
};

static bool find_routines(struct pool *pool, struct error *error)
{
    struct library_pool *own = (struct library_pool *)pool;
    if (pool->request.library) {
        own->allocate = (void *(*)(int))library_routine(pool->request.library, "blas_memory_alloc");
        own->release = (void (*)(void *))library_routine(pool->request.library, "blas_memory_free");
    }
    if (!own->allocate || !own->release)
        return UNSUPPORTED(error,
                           "--alloc blas-internal: this BLAS does not export blas_memory_alloc");
    if ((double)pool->request.bytes > BUFFER_BYTES)
        return UNSUPPORTED(error,
                           "--alloc blas-internal: the library's buffers have a fixed size, and "
                           "only %s is sure to fit",
                           text_size(BUFFER_BYTES).text);
    return pool->request.paging.huge == HUGE_SYSTEM ||
           UNSUPPORTED(
               error,
               "--alloc blas-internal: the library chooses its own pages, so it takes no --huge");
}

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
{
    buffer->data = ((struct library_pool *)pool)->allocate(0);
    return buffer->data || FAIL(error, "blas_memory_alloc has no buffer left in its table");
}

static void give(struct pool *pool, struct buffer *buffer)
{
    ((struct library_pool *)pool)->release(buffer->data);
}

const struct allocator allocator_library = {
    .name = "blas-internal",
    .state_bytes = sizeof(struct library_pool),
    .open = find_routines,
    .take = take,
    .give = give,
};
