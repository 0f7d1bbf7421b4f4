#include "inside/runtime/next.h"

#include "inside/runtime/object.h"
#include "inside/runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

#define FIND(field, name)                                                                          \
    memcpy(&found.field, &(void *){dlsym(next_scope(name), name)}, sizeof(void *))

/* The first call comes before there is a second thread, since making one allocates. */
static bool look_up(void)
{
    static bool begun;
    if (begun)
        return false;
    begun = true;
    struct next_allocator found;
    FIND(malloc, "malloc");
    FIND(free, "free");
    FIND(calloc, "calloc");
    FIND(realloc, "realloc");
    FIND(posix_memalign, "posix_memalign");
    FIND(aligned_alloc, "aligned_alloc");
    FIND(memalign, "memalign");
    FIND(usable_size, "malloc_usable_size");
    FIND(mallopt, "mallopt");
    next = found;
    return true;
}

static void *first_malloc(size_t size)
{
    return look_up() ? next.malloc(size) : NULL;
}

static void first_free(void *start)
{
    if (look_up())
        next.free(start);
}

static void *first_calloc(size_t count, size_t size)
{
    return look_up() ? next.calloc(count, size) : NULL;
}

static void *first_realloc(void *start, size_t size)
{
    return look_up() ? next.realloc(start, size) : NULL;
}

static int first_posix_memalign(void **start, size_t alignment, size_t size)
{
    return look_up() ? next.posix_memalign(start, alignment, size) : ENOMEM;
}

static void *first_aligned_alloc(size_t alignment, size_t size)
{
    return look_up() ? next.aligned_alloc(alignment, size) : NULL;
}

static void *first_memalign(size_t alignment, size_t size)
{
    return look_up() ? next.memalign(alignment, size) : NULL;
}

struct next_allocator next = {.malloc = first_malloc,
                              .free = first_free,
                              .calloc = first_calloc,
                              .realloc = first_realloc,
                              .posix_memalign = first_posix_memalign,
                              .aligned_alloc = first_aligned_alloc,
                              .memalign = first_memalign};

/* dladdr() would search all of libc's symbols each time. */
static const void *library_of(const char *name)
{
    struct found_object holder;
    return object_find((uintptr_t)dlsym(next_scope(name), name), &holder) ? holder.info.dlpi_phdr
                                                                          : NULL;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern size_t __sanitizer_get_allocated_size(const volatile void *start) __attribute__((weak));

#pragma weak gemmfault_allocator_behind

enum allocator_origin next_identify(void)
{
    /* Also starts the allocator, so that its handlers for fork() come before ours. */
    next.free(next.malloc(1));
    if (__sanitizer_get_allocated_size)
        return ALLOCATOR_SANITIZER;
    if (gemmfault_allocator_behind &&
        library_of("gemmfault_allocator_behind") == library_of("malloc"))
        return gemmfault_allocator_behind();
    static const char *const others[] = {"free", "calloc", "realloc", "posix_memalign",
                                         "malloc_usable_size"};
    const void *library = library_of("malloc");
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (library_of(others[i]) != library)
            return ALLOCATOR_FOREIGN;
    return library == library_of("nl_langinfo") ? ALLOCATOR_OF_LIBC : ALLOCATOR_FOREIGN;
}
