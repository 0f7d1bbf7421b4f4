/* The malloc family as the program sees it. Most small blocks pass straight through. */
#include "inside/recycler/recycler.h"
#include "inside/runtime/segment.h"
#include "inside/shared/variables.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define CALLER __builtin_return_address(0)

enum { LOADER_BYTES = 256 << 10 };

/* Of small blocks, until the next look. A thread's first block finds none. */
static THREAD_LOCAL ptrdiff_t small_bytes_left;
static THREAD_LOCAL bool is_known;
static uintptr_t loader;

EARLY_CONSTRUCTOR static void start(void)
{
    const int saved_errno = errno;
    notice_start();
    tally_attach();
    loader = getauxval(AT_BASE);
    if (filters_are_harmless())
        recycler_start(next_identify());
    /* A call that bypassed us would get kept ground as it was left. late.c sees to that itself. */
    if (heaps_are_followed && next_scope("malloc") == RTLD_NEXT)
        next_redirect();
    errno = saved_errno;
}

__attribute__((noinline)) static void note_small_growth(void)
{
    const bool is_due = is_known && small_bytes_left < 0;
    small_bytes_left = small_bytes_left < 0 ? (ptrdiff_t)LOOK_BYTES : small_bytes_left;
    is_known = true;
    recycler_note_growth(is_due ? LOOK_BYTES : 0, GROWTH_SMALL);
}

static inline bool is_large(size_t size)
{
    return RARELY(size >= LARGE_BYTES) && glibc.is_malloc;
}

static inline void before_small(size_t size)
{
    small_bytes_left -= (ptrdiff_t)smaller(size, LOOK_BYTES) + HEADER_BYTES;
    if (RARELY(small_bytes_left < 0 ||
               atomic_load_explicit(&heaps_in_trim, memory_order_relaxed) > 0))
        note_small_growth();
    glibc_is_running = true;
}

static inline void *after_small(void *ptr, size_t kept, size_t alignment)
{
    glibc_is_running = false;
    if (atomic_load_explicit(&heaps_are_followed, memory_order_relaxed) && ptr &&
        (alignment ? !(header_of(ptr) & IS_MAPPED) : RARELY(may_border_top(ptr))) &&
        !heap_is_settled(ptr, 0))
        recycler_note_small(ptr, kept, alignment);
    return ptr;
}

/* What is kept must not make an allocation fail. */
#define TRIED_TWICE(attempt)                                                                       \
    void *got = (attempt);                                                                         \
    return RARELY(!got) && recycler_release_all() ? (attempt) : got

static inline void *allocate(size_t size, const void *caller)
{
    if (is_large(size))
        return recycler_allocate(size, 0, false, caller);
    before_small(size);
    return after_small(next.malloc(size), 0, 0);
}

EXPORTED void *malloc(size_t size)
{
    TRIED_TWICE(allocate(size, CALLER));
}

static inline bool is_of_note(const void *ptr)
{
    return glibc.is_malloc && ptr && RARELY(stride_of(ptr) > CACHED_BYTES_MOST) &&
           (stride_of(ptr) >= LARGE_BYTES || header_of(ptr) & IS_MAPPED ||
            (may_border_top(ptr) && !heap_is_settled(ptr, free_bytes_before(ptr))));
}

static inline void release(void *ptr)
{
    if (is_of_note(ptr)) {
        recycler_free(ptr);
        return;
    }
    glibc_is_running = true;
    next.free(ptr);
    glibc_is_running = false;
}

EXPORTED void free(void *ptr)
{
    release(ptr);
}

static void *allocate_zeroed(size_t size, const void *caller)
{
    if (is_large(size))
        return recycler_allocate(size, 0, true, caller);
    /* The loader does this just before it maps a library, which cannot be tried a second time. */
    if (RARELY((uintptr_t)caller - loader < LOADER_BYTES) && budget_has_address_limit())
        recycler_release_all();
    before_small(size);
    return after_small(next.calloc(1, size), size, 0);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    size_t total;
    if (RARELY(__builtin_mul_overflow(nmemb, size, &total)))
        return next.calloc(nmemb, size);
    TRIED_TWICE(allocate_zeroed(total, CALLER));
}

static void *resize(void *ptr, size_t size, const void *caller)
{
    if (!ptr)
        return allocate(size, caller);
    if (is_large(size) || is_of_note(ptr))
        return recycler_resize(ptr, size, caller);
    const size_t kept = glibc.is_malloc ? stride_of(ptr) - sizeof size : 0;
    before_small(size);
    return after_small(next.realloc(ptr, size), kept, 0);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    if (RARELY(ptr && !size)) {
        if (!glibc.is_malloc)
            return next.realloc(ptr, size);
        release(ptr);
        return NULL;
    }
    TRIED_TWICE(resize(ptr, size, CALLER));
}

static bool is_valid(size_t alignment)
{
    return alignment >= sizeof(void *) && !(alignment & (alignment - 1)) && !(alignment >> 55);
}

/* What is not valid for all of these functions gets the allocator's own answer. */
static void *allocate_aligned(void *(*plainly)(size_t, size_t), size_t alignment, size_t size,
                              const void *caller)
{
    if (is_large(size) && is_valid(alignment))
        return recycler_allocate(size, alignment, false, caller);
    before_small(size);
    return after_small(plainly(alignment, size), 0, alignment | 1);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    TRIED_TWICE(allocate_aligned(next.aligned_alloc, alignment, size, CALLER));
}

static void *aligned(size_t alignment, size_t size, const void *caller)
{
    TRIED_TWICE(allocate_aligned(next.memalign, alignment, size, caller));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return aligned(alignment, size, CALLER);
}

EXPORTED void *valloc(size_t size)
{
    return aligned((size_t)getpagesize(), size, CALLER);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!glibc.is_malloc || !is_valid(alignment))
        return next.posix_memalign(memptr, alignment, size);
    void *ptr = aligned(alignment, size, CALLER);
    if (ptr)
        *memptr = ptr;
    return ptr ? 0 : ENOMEM;
}

#ifdef __GLIBC__
DECLARE_NEXT(malloc_trim)

EXPORTED void *pvalloc(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return aligned(page, size > SIZE_MAX - page ? SIZE_MAX : (size + page - 1) & -page, CALLER);
}

EXPORTED int malloc_trim(size_t pad)
{
    if (!next_malloc_trim)
        FIND_NEXT(malloc_trim)
    const bool released = recycler_release_all();
    return next_malloc_trim(pad) || released;
}

EXPORTED int mallopt(int param, int val)
{
    /* The others limit the number of heaps. */
    if (param >= M_PERTURB)
        heaps_leave();
    return glibc_option(param, val);
}
#endif
