/*
 * The calls on mappings that a wrapper passes on. They work from the first instruction, since an
 * allocator maps memory as it starts, which may be from inside dlsym().
 */
#ifndef GEMMFAULT_INSIDE_RUNTIME_ONWARD_H
#define GEMMFAULT_INSIDE_RUNTIME_ONWARD_H

#include "sys/bare/mapping.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>

/* For other wrappers: `next_NAME` is the function that they stand in front of. */
#define DECLARE_NEXT(name) static __typeof__(name) *next_##name;
#define FIND_NEXT(name) memcpy(&next_##name, &(void *){dlsym(RTLD_NEXT, #name)}, sizeof(void *));

/* In a wrapper of mremap(): its last argument, which only some flags call for. */
#define MREMAP_TARGET(target, flags)                                                               \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        (target) = (flags) & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;                        \
        va_end(rest);                                                                              \
    } while (0)

void *onward_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset);
void *onward_mremap(void *addr, size_t old_len, size_t new_len, int flags, void *target);
int onward_munmap(void *addr, size_t len);
int onward_madvise(void *addr, size_t len, int advice);
int onward_mprotect(void *addr, size_t len, int prot);

#endif
