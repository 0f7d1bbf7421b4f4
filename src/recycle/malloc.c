/* The malloc family as the program sees it. Small blocks pass straight through. */
#include "preload/exported.h"
#include "preload/notice.h"
#include "preload/tally.h"
#include "recycle/live.h"
#include "recycle/recycler.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum { SMALL_BYTES_BETWEEN_LOOKS = 1 << 20, SMALL_OVERHEAD = 16 };

static _Thread_local ptrdiff_t until_look __attribute__((tls_model("initial-exec")));

/* An allocator's functions may call one another through us, as musl's do. */
static _Thread_local bool serving __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;
    notice_start();
    tally_attach();
    recycler_start(next_identify());
    errno = saved_errno;
}

__attribute__((noinline)) static void note_small_growth(void)
{
    until_look = SMALL_BYTES_BETWEEN_LOOKS;
    recycler_note_growth(0, GROWTH_SMALL);
}

static inline void count_small(size_t size)
{
    if (RARELY((until_look -= (ptrdiff_t)size + SMALL_OVERHEAD) < 0))
        note_small_growth();
}

static void *serve(size_t size, size_t alignment, bool zeroed)
{
    serving = true;
    void *ptr = recycler_allocate(size, alignment, zeroed);
    serving = false;
    return ptr;
}

static void *serve_resize(void *ptr, size_t size)
{
    serving = true;
    void *moved = recycler_resize(ptr, size);
    serving = false;
    return moved;
}

EXPORTED void *malloc(size_t size)
{
    if (RARELY(size >= LARGE_BYTES))
        return serving ? next.malloc(size) : serve(size, 0, false);
    count_small(size);
    void *ptr = next.malloc(size);
    return RARELY(!ptr) && recycler_release_all() ? next.malloc(size) : ptr;
}

EXPORTED void free(void *ptr)
{
    if (RARELY(live_may_hold(ptr)))
        recycler_free(ptr);
    else
        next.free(ptr);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    size_t total;
    if (RARELY(__builtin_mul_overflow(nmemb, size, &total)))
        return next.calloc(nmemb, size);
    if (RARELY(total >= LARGE_BYTES))
        return serving ? next.calloc(nmemb, size) : serve(total, 0, true);
    count_small(total);
    void *ptr = next.calloc(nmemb, size);
    return RARELY(!ptr) && recycler_release_all() ? next.calloc(nmemb, size) : ptr;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    if (RARELY(size >= LARGE_BYTES || live_may_hold(ptr)))
        return serving ? next.realloc(ptr, size) : serve_resize(ptr, size);
    count_small(size);
    /* It may once have been large, and glibc sets errno when it meets a mapping split by advice. */
    const int saved_errno = errno;
    void *moved = next.realloc(ptr, size);
    if (RARELY(!moved) && size && recycler_release_all())
        moved = next.realloc(ptr, size);
    if (moved)
        errno = saved_errno;
    return moved;
}

/* What is not valid for all of these functions gets the allocator's own answer. */
static bool is_large_and_valid(size_t alignment, size_t size)
{
    if (size < LARGE_BYTES)
        count_small(size);
    return size >= LARGE_BYTES && !serving && alignment >= sizeof(void *) &&
           !(alignment & (alignment - 1));
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (is_large_and_valid(alignment, size)) {
        void *large = serve(size, alignment, false);
        if (large)
            *memptr = large;
        return large ? 0 : ENOMEM;
    }
    const int refusal = next.posix_memalign(memptr, alignment, size);
    return refusal == ENOMEM && recycler_release_all()
               ? next.posix_memalign(memptr, alignment, size)
               : refusal;
}

static void *aligned(void *(*allocate)(size_t, size_t), size_t alignment, size_t size)
{
    void *ptr = is_large_and_valid(alignment, size) ? serve(size, alignment, false) : NULL;
    ptr = ptr ? ptr : allocate(alignment, size);
    return !ptr && recycler_release_all() ? allocate(alignment, size) : ptr;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return aligned(next.aligned_alloc, alignment, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return aligned(next.memalign, alignment, size);
}

EXPORTED void *valloc(size_t size)
{
    return aligned(next.memalign, (size_t)getpagesize(), size);
}
