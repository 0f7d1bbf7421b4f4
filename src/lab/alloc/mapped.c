/* The plain allocators that map memory themselves. */
#include "base/heap.h"
#include "base/text.h"
#include "lab/alloc/allocator.h"
#include "sys/bare/region.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A mapping for each buffer. */

static bool take_mmap(struct pool *pool, struct buffer *buffer, struct error *error)
{
    buffer->data = pages_map(&pool->request.paging, pool->request.bytes, error);
    return buffer->data != NULL;
}

static void give_mmap(struct pool *pool, struct buffer *buffer)
{
    pages_unmap(&pool->request.paging, buffer->data, pool->request.bytes);
}

const struct allocator allocator_mmap = {
    .name = "mmap",
    .traits = ALLOCATOR_FRESH | ALLOCATOR_ZEROED | ALLOCATOR_MAPS,
    .take = take_mmap,
    .give = give_mmap,
};

/* The same buffer every time: the floor for any allocator. */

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

static bool take_reuse(struct pool *pool, struct buffer *buffer, struct error *error)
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
    .take = take_reuse,
};

/* A window of outputs in one mapping, each on pages of its own, renewed outside the timing. */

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

static bool take_arena(struct pool *pool, struct buffer *buffer, struct error *error)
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
    .take = take_arena,
};

/* POSIX shared memory: one nameless object, grown and mapped for each buffer and then emptied. */

struct shm {
    struct pool pool;
    int object;
    size_t bytes;
    int emptying_error;
};

static bool open_object(struct pool *pool, struct error *error)
{
    struct shm *shm = (struct shm *)pool;
    shm->bytes = round_up(pool->request.bytes, pool->request.paging.unit);
    char name[40];
    snprintf(name, sizeof name, "/gemmfault-%ld", (long)getpid());
    /* No interrupt may come between making the name and removing it. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    shm->object = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    const int refusal = errno;
    if (shm->object >= 0)
        shm_unlink(name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (shm->object < 0)
        return UNSUPPORTED(error, "--alloc shm: shm_open: %s", strerror(refusal));

    /* A write to a full tmpfs is a SIGBUS. One without a size limit reports no blocks. */
    struct statvfs space;
    if (fstatvfs(shm->object, &space) != 0 || !space.f_blocks ||
        space.f_bavail * space.f_frsize >= shm->bytes)
        return true;
    close(shm->object);
    return UNSUPPORTED(error, "--alloc shm needs %s, and /dev/shm has %s free",
                       text_size((double)shm->bytes).text,
                       text_size((double)(space.f_bavail * space.f_frsize)).text);
}

static void close_object(struct pool *pool)
{
    close(((struct shm *)pool)->object);
}

static bool take_shm(struct pool *pool, struct buffer *buffer, struct error *error)
{
    const struct shm *shm = (struct shm *)pool;
    if (shm->emptying_error || ftruncate(shm->object, (off_t)shm->bytes) != 0)
        return FAIL(error, "cannot resize shared memory: %s",
                    strerror(shm->emptying_error ? shm->emptying_error : errno));
    buffer->data = mmap(NULL, shm->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shm->object, 0);
    if (buffer->data == MAP_FAILED)
        return FAIL(error, "cannot map shared memory: %s", strerror(errno));
    return pages_advise(&pool->request.paging, buffer->data, shm->bytes, error);
}

static void give_shm(struct pool *pool, struct buffer *buffer)
{
    struct shm *shm = (struct shm *)pool;
    munmap(buffer->data, shm->bytes);
    if (ftruncate(shm->object, 0) != 0)
        shm->emptying_error = errno;
}

const struct allocator allocator_shm = {
    .name = "shm",
    .traits = ALLOCATOR_FRESH | ALLOCATOR_ZEROED | ALLOCATOR_ONE_CALLER,
    .state_bytes = sizeof(struct shm),
    .open = open_object,
    .close = close_object,
    .take = take_shm,
    .give = give_shm,
};
