/* The malloc family as the program sees it. Small blocks pass straight through. */
#include "inside/recycler/recycler.h"
#include "inside/runtime/runtime.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "inside/shared/variables.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define CALLER __builtin_return_address(0)

enum { SMALL_OVERHEAD = 16, LOADER_BYTES = 256 << 10 };

static _Thread_local size_t small_bytes __attribute__((tls_model("initial-exec")));
static uintptr_t loader;

__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;
    notice_start();
    tally_attach();
    loader = getauxval(AT_BASE);
    if (filters_are_harmless())
        recycler_start(next_identify());
    errno = saved_errno;
}

__attribute__((noinline)) static void note_small_growth(void)
{
    small_bytes = 0;
    recycler_note_growth(LOOK_BYTES, GROWTH_SMALL);
}

static inline void count_small(size_t size)
{
    if (RARELY((small_bytes += size + SMALL_OVERHEAD) > LOOK_BYTES))
        note_small_growth();
}

EXPORTED void *malloc(size_t size)
{
    if (RARELY(size >= LARGE_BYTES))
        return recycler_allocate(size, 0, false, CALLER);
    count_small(size);
    void *ptr = next.malloc(size);
    return RARELY(!ptr) && recycler_release_all() ? next.malloc(size) : ptr;
}

EXPORTED void free(void *ptr)
{
    if (RARELY(table_may_hold(ptr)))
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
        return recycler_allocate(total, 0, true, CALLER);
    /* The loader does this just before it maps a library, which cannot be tried a second time. */
    if (RARELY((uintptr_t)CALLER - loader < LOADER_BYTES) && budget_has_address_limit())
        recycler_release_all();
    count_small(total);
    void *ptr = next.calloc(nmemb, size);
    return RARELY(!ptr) && recycler_release_all() ? next.calloc(nmemb, size) : ptr;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    if (RARELY(size >= LARGE_BYTES || table_may_hold(ptr)))
        return recycler_resize(ptr, size, CALLER);
    count_small(size);
    void *moved = next.realloc(ptr, size);
    return RARELY(!moved) && size && recycler_release_all() ? next.realloc(ptr, size) : moved;
}

/*
 * What is not valid for all of these functions gets the allocator's own answer. So does a call from
 * the allocator, whose posix_memalign() may be made of one of the others.
 */
static bool is_large_and_valid(size_t alignment, size_t size)
{
    if (size < LARGE_BYTES)
        count_small(size);
    return size >= LARGE_BYTES && alignment >= sizeof(void *) && !(alignment & (alignment - 1)) &&
           !recycler_is_calling();
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (is_large_and_valid(alignment, size)) {
        void *large = recycler_allocate(size, alignment, false, CALLER);
        if (large)
            *memptr = large;
        return large ? 0 : ENOMEM;
    }
    const int refusal = next.posix_memalign(memptr, alignment, size);
    return refusal == ENOMEM && recycler_release_all()
               ? next.posix_memalign(memptr, alignment, size)
               : refusal;
}

static void *aligned(void *(*allocate)(size_t, size_t), size_t alignment, size_t size,
                     const void *caller)
{
    void *ptr = is_large_and_valid(alignment, size)
                    ? recycler_allocate(size, alignment, false, caller)
                    : NULL;
    ptr = ptr ? ptr : allocate(alignment, size);
    return !ptr && recycler_release_all() ? allocate(alignment, size) : ptr;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return aligned(next.aligned_alloc, alignment, size, CALLER);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return aligned(next.memalign, alignment, size, CALLER);
}

EXPORTED void *valloc(size_t size)
{
    return aligned(next.memalign, (size_t)getpagesize(), size, CALLER);
}
