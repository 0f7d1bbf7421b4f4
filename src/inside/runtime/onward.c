#include "inside/runtime/runtime.h"

#include "inside/shared/variables.h"

#include <sys/syscall.h>
#include <unistd.h>

// clang-format off
#define WRAPPED(X) X(mmap) X(mremap) X(munmap) X(madvise) X(mprotect)
// clang-format on

WRAPPED(DECLARE_NEXT)

/* The wrapper of another library of ours is found only by version, and a stranger's only without.
 */
static void *next_symbol(const char *name)
{
    void *plain = dlsym(next_scope(name), name);
#ifdef LIBC_VERSION
    void *versioned = dlvsym(next_scope(name), name, LIBC_VERSION);
    Dl_info found;
    if (versioned && versioned != plain && dladdr(versioned, &found) &&
        path_is_ours(found.dli_fname))
        return versioned;
#endif
    return plain;
}

#define FIND_NEXT_WRAPPER(name) memcpy(&next_##name, &(void *){next_symbol(#name)}, sizeof(void *));

EARLY_CONSTRUCTOR static void look_up(void)
{
    WRAPPED(FIND_NEXT_WRAPPER)
}

void *onward_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    if (next_mmap)
        return next_mmap(addr, len, prot, flags, fd, offset);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

void *onward_mremap(void *addr, size_t old_len, size_t new_len, int flags, void *target)
{
    if (next_mremap)
        return next_mremap(addr, old_len, new_len, flags, target);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)syscall(SYS_mremap, addr, old_len, new_len, flags, target);
}

int onward_munmap(void *addr, size_t len)
{
    return next_munmap ? next_munmap(addr, len) : (int)syscall(SYS_munmap, addr, len);
}

int onward_madvise(void *addr, size_t len, int advice)
{
    return next_madvise ? next_madvise(addr, len, advice)
                        : (int)syscall(SYS_madvise, addr, len, advice);
}

int onward_mprotect(void *addr, size_t len, int prot)
{
    return next_mprotect ? next_mprotect(addr, len, prot)
                         : (int)syscall(SYS_mprotect, addr, len, prot);
}
