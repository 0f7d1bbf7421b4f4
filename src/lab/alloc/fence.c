#include "lab/alloc/fence.h"

#include <stdlib.h>

struct fence *fence_record(struct fence_pool *pool, size_t device, size_t stream,
                           struct error *error)
{
    const struct bins_request *request = pool->request;
    lock_acquire(&request->locking, &pool->lock);
    struct fence *fence = pool->spare;
    if (fence)
        pool->spare = fence->next;
    pool->made += !fence;
    pool->recorded++;
    lock_release(&request->locking, &pool->lock);

    fence = fence ? fence : heap_isolated(sizeof *fence);
    fence->pool = pool;
    fence->stream = stream;
    fence->holders = 1;
    fence->passed = false;
    if (request->source.record(request->source.context, device, stream, &fence->event, error))
        return fence;
    fence_release(fence);
    return NULL;
}

void fence_release(struct fence *fence)
{
    if (--fence->holders)
        return;
    struct fence_pool *pool = fence->pool;
    lock_acquire(&pool->request->locking, &pool->lock);
    fence->next = pool->spare;
    pool->spare = fence;
    lock_release(&pool->request->locking, &pool->lock);
}

/* The answer is kept, so that the other blocks behind a shared fence need not ask. */
bool fence_has_passed(struct fence *fence)
{
    const struct bin_source *source = &fence->pool->request->source;
    if (!fence->passed && source->has_passed(source->context, fence->event))
        fence->passed = true;
    return fence->passed;
}

void fence_await(struct fence *fence)
{
    const struct bin_source *source = &fence->pool->request->source;
    if (!fence->passed)
        source->await(source->context, fence->event);
    fence->passed = true;
}

void fence_pool_empty(struct fence_pool *pool)
{
    const struct bin_source *source = &pool->request->source;
    while (pool->spare) {
        struct fence *fence = pool->spare;
        pool->spare = fence->next;
        if (fence->event)
            source->discard(source->context, fence->event);
        free(fence);
    }
}
