/* Buffers that each thread keeps to itself until it ends: the reference for speed. */
#include "lab/alloc/allocator.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

struct tls {
    struct pool pool;
    pthread_key_t thread_end;
    _Atomic uint64_t mapped, unmapped;
};

struct spare {
    char *data;
    struct spare *next;
};

/* A thread uses one such pool at a time. */
static _Thread_local struct spare *spares;

static void release_spares(void *pool)
{
    struct tls *tls = pool;
    while (spares) {
        struct spare *spare = spares;
        spares = spare->next;
        pages_unmap(&tls->pool.request.paging, spare->data, tls->pool.request.bytes);
        tls->unmapped++;
        free(spare);
    }
}

static bool open_key(struct pool *pool, struct error *error)
{
    const int refusal = pthread_key_create(&((struct tls *)pool)->thread_end, release_spares);
    return !refusal || FAIL(error, "pthread_key_create: %s", strerror(refusal));
}

static void close_key(struct pool *pool)
{
    release_spares(pool);
    pthread_key_delete(((struct tls *)pool)->thread_end);
}

static bool take_new(struct tls *tls, struct buffer *buffer, struct error *error)
{
    buffer->data = pages_map(&tls->pool.request.paging, tls->pool.request.bytes, error);
    if (!buffer->data)
        return false;
    struct spare *spare = heap_isolated(sizeof *spare);
    spare->data = buffer->data;
    buffer->handle = spare;
    tls->mapped++;
    pthread_setspecific(tls->thread_end, tls);
    return true;
}

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
{
    if (!spares)
        return take_new((struct tls *)pool, buffer, error);
    buffer->handle = spares;
    buffer->data = spares->data;
    spares = spares->next;
    return true;
}

static void give(struct pool *pool, struct buffer *buffer)
{
    (void)pool;
    struct spare *spare = buffer->handle;
    spare->next = spares;
    spares = spare;
}

static void count_up(struct pool *pool, json_t *sample)
{
    record_set_count(sample, "real_allocs", ((struct tls *)pool)->mapped);
    record_set_count(sample, "real_frees", ((struct tls *)pool)->unmapped);
}

const struct allocator allocator_tls = {
    .name = "tls",
    .traits = ALLOCATOR_MAPS,
    .state_bytes = sizeof(struct tls),
    .open = open_key,
    .close = close_key,
    .take = take,
    .give = give,
    .count_up = count_up,
};
