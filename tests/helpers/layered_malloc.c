/* An allocator whose functions call one another by their public names, as musl's do. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void __libc_free(void *ptr);
// NOLINTEND(bugprone-reserved-identifier)

void *aligned_alloc(size_t alignment, size_t size)
{
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

void *malloc(size_t size)
{
    return aligned_alloc(16, size);
}

void *calloc(size_t nmemb, size_t size)
{
    void *ptr = malloc(nmemb * size);
    return ptr ? memset(ptr, 0, nmemb * size) : NULL;
}

void *realloc(void *ptr, size_t size)
{
    return ptr ? __libc_realloc(ptr, size) : malloc(size);
}

void free(void *ptr)
{
    __libc_free(ptr);
}

size_t malloc_usable_size(void *ptr)
{
    static size_t (*usable_size)(void *);
    if (!usable_size)
        memcpy(&usable_size, &(void *){dlsym(RTLD_NEXT, "malloc_usable_size")}, sizeof usable_size);
    return usable_size(ptr);
}
