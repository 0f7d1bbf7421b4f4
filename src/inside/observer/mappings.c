/* The program's own mappings, and the other calls that the observer has to hear of. */
#include "inside/observer/observer.h"
#include "inside/runtime/runtime.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FILE_BYTES_LEAST = 16 << 20 };

DECLARE_NEXT(dlclose)
DECLARE_NEXT(_exit)
DECLARE_NEXT(sched_yield)

/* Early, since dlsym() is not safe after vfork(). Another library's constructor may be earlier. */
__attribute__((constructor)) static void look_up(void)
{
    FIND_NEXT(dlclose)
    FIND_NEXT(_exit)
    FIND_NEXT(sched_yield)
}

static void *observed(const struct observation *observation, void *mapped)
{
    observer_after(observation, mapped == MAP_FAILED ? NULL : mapped);
    return mapped;
}

VERSIONED_WRAPPER(mmap);
void *wrapped_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    const bool of_allocator = observer_is_allocator(__builtin_return_address(0));
    if (flags & MAP_FIXED && !of_allocator)
        observer_unmap(addr, len, false);
    if (len >= FILE_BYTES_LEAST && !(flags & MAP_ANONYMOUS) && !(prot & PROT_EXEC))
        observer_note_file(fd, len);
    if (len < LARGE_BYTES || !(flags & MAP_ANONYMOUS) || !(prot & PROT_WRITE) || of_allocator)
        return onward_mmap(addr, len, prot, flags, fd, offset);
    const struct observation observation =
        observer_before(len, BLOCK_MAPPING, flags & MAP_POPULATE);
    return observed(&observation, onward_mmap(addr, len, prot, flags, fd, offset));
}

#ifdef __GLIBC__
VERSIONED_WRAPPER(mmap64) __attribute__((alias("wrapped_mmap")));
#endif

VERSIONED_WRAPPER(munmap);
int wrapped_munmap(void *addr, size_t len)
{
    if (!observer_is_allocator(__builtin_return_address(0)))
        observer_unmap(addr, len, false);
    return onward_munmap(addr, len);
}

VERSIONED_WRAPPER(mremap);
void *wrapped_mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    void *target;
    MREMAP_TARGET(target, flags);
    /* Only a mapping that is being followed is known to be anonymous. */
    if (!observer_unmap(addr, old_len, true) || new_len < LARGE_BYTES)
        return onward_mremap(addr, old_len, new_len, flags, target);
    const struct observation observation = observer_before(new_len, BLOCK_MAPPING, false);
    return observed(&observation, onward_mremap(addr, old_len, new_len, flags, target));
}

VERSIONED_WRAPPER(madvise);
int wrapped_madvise(void *addr, size_t len, int advice)
{
    if (advice == MADV_DONTNEED && len >= LARGE_BYTES &&
        !observer_is_allocator(__builtin_return_address(0)))
        observer_discard(addr, len);
    return onward_madvise(addr, len, advice);
}

EXPORTED int dlclose(void *handle)
{
    if (!next_dlclose)
        look_up();
    observer_before_unloading();
    const int result = next_dlclose(handle);
    observer_after_unloading();
    return result;
}

/* This is system time that is no fault's. */
EXPORTED int sched_yield(void)
{
    observer_note_yield();
    return next_sched_yield ? next_sched_yield() : (int)syscall(SYS_sched_yield);
}

/* Forked workers end so, and run no destructor. */
EXPORTED void _exit(int status)
{
    observer_finish();
    if (next__exit)
        next__exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}
