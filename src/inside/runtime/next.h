/* The allocator that the program would have called, which owns every block at all times. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_NEXT_H
#define GEMMFAULT_INSIDE_RUNTIME_NEXT_H

#include <stdbool.h>
#include <stddef.h>

struct next_allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *start);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *start, size_t size);
    int (*posix_memalign)(void **start, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    size_t (*usable_size)(void *start);
    int (*mallopt)(int option, int value); /* NULL if there is none. */
};

enum allocator_origin {
    ALLOCATOR_OF_LIBC,
    ALLOCATOR_FOREIGN,   /* One of its functions, at least, is from another library. */
    ALLOCATOR_SANITIZER, /* It has to see every free. */
};

/* Usable from the first call on. While it is being looked up, allocations fail. */
extern struct next_allocator next __attribute__((visibility("hidden")));

/* Takes the loader's lock, so it is for a constructor. */
enum allocator_origin next_identify(void);
/*
 * redirect.c: Has libc's own symbols for the allocator name this library's functions. A library
 * that is opened with RTLD_DEEPBIND, and a search by dlsym() in libc, then find those too.
 */
void next_redirect(void);
/* Defined by a library that only observes, so that one in front of it can look through it. */
enum allocator_origin gemmfault_allocator_behind(void);

#endif
