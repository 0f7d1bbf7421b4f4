/* The malloc family, of libc or of whichever library is preloaded. */
#include "lab/alloc/allocator.h"

#include "base/heap.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

/* Advice against huge pages would outlast a block in a heap, and keeps fix from recycling it. */
static bool open_malloc(struct pool *pool, struct error *error)
{
    return pool->request.paging.huge != HUGE_NO ||
           prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL) == 0 ||
           UNSUPPORTED(error, "huge pages cannot be switched off: %s", strerror(errno));
}

static bool adopt(const struct pool *pool, struct buffer *buffer, size_t bytes, struct error *error)
{
    if (!buffer->data)
        return FAIL(error, "%s of %s failed", pool->allocator->name, text_size((double)bytes).text);
    if (pool->request.paging.huge == HUGE_NO ||
        pages_advise(&pool->request.paging, buffer->data, bytes, error))
        return true;
    free(buffer->data);
    return false;
}

static bool take_malloc(struct pool *pool, struct buffer *buffer, struct error *error)
{
    buffer->data = malloc(pool->request.bytes);
    return adopt(pool, buffer, pool->request.bytes, error);
}

static bool take_calloc(struct pool *pool, struct buffer *buffer, struct error *error)
{
    buffer->data = calloc(1, pool->request.bytes);
    return adopt(pool, buffer, pool->request.bytes, error);
}

static bool take_aligned(struct pool *pool, struct buffer *buffer, struct error *error)
{
    const size_t bytes = round_up(pool->request.bytes, pool->request.paging.unit);
    buffer->data = aligned_alloc(pool->request.paging.unit, bytes);
    return adopt(pool, buffer, bytes, error);
}

static void give(struct pool *pool, struct buffer *buffer)
{
    (void)pool;
    free(buffer->data);
}

/* The lock is kept off the lines that callers only read. */
struct serial { // NOLINT(clang-analyzer-optin.performance.Padding)
    struct pool pool;
    _Alignas(CACHE_SPAN) struct lock lock;
};

static bool open_serial(struct pool *pool, struct error *error)
{
    pool->request.locking.kind->init(&((struct serial *)pool)->lock);
    return open_malloc(pool, error);
}

static bool take_serially(struct pool *pool, struct buffer *buffer, struct error *error)
{
    lock_acquire(&pool->request.locking, &((struct serial *)pool)->lock);
    const bool taken = take_malloc(pool, buffer, error);
    lock_release(&pool->request.locking, &((struct serial *)pool)->lock);
    return taken;
}

static void give_serially(struct pool *pool, struct buffer *buffer)
{
    lock_acquire(&pool->request.locking, &((struct serial *)pool)->lock);
    give(pool, buffer);
    lock_release(&pool->request.locking, &((struct serial *)pool)->lock);
}

const struct allocator allocator_malloc_serial = {.name = "malloc-serial",
                                                  .traits = ALLOCATOR_LOCKS,
                                                  .state_bytes = sizeof(struct serial),
                                                  .open = open_serial,
                                                  .take = take_serially,
                                                  .give = give_serially};
const struct allocator allocator_malloc = {.name = "malloc",
                                           .traits = ALLOCATOR_MALLOC,
                                           .open = open_malloc,
                                           .take = take_malloc,
                                           .give = give};
const struct allocator allocator_calloc = {.name = "calloc",
                                           .traits = ALLOCATOR_MALLOC | ALLOCATOR_ZEROED,
                                           .open = open_malloc,
                                           .take = take_calloc,
                                           .give = give};
const struct allocator allocator_aligned = {
    .name = "aligned", .open = open_malloc, .take = take_aligned, .give = give};
