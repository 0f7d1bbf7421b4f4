/* POSIX shared memory: one nameless object, grown and mapped for each buffer and then emptied. */
#include "lab/alloc/allocator.h"

#include "base/heap.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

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

static bool take(struct pool *pool, struct buffer *buffer, struct error *error)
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

static void give(struct pool *pool, struct buffer *buffer)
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
    .take = take,
    .give = give,
};
