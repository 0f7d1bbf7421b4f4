/*
 * The other calls that the recycler has to hear of: those that take memory, that set something on a
 * block, or that start a program. It gives way, and the call goes on as it was made.
 */
#include "inside/recycler/recycler.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

DECLARE_NEXT(pthread_create)
DECLARE_NEXT(posix_madvise)

/* Another allocator may be the caller, and hold its locks. */
static bool made_room_to_retry(void)
{
    return errno == ENOMEM && glibc.is_malloc && recycler_release_all();
}

VERSIONED_WRAPPER(mmap);
void *wrapped_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    const int saved_errno = errno;
    if (flags & MAP_FIXED)
        recycler_note_setting(addr, len, SETS_ANYTHING_ELSE);
    if (prot != PROT_NONE)
        recycler_note_growth(len, GROWTH_MAPPING);
    void *mapped = onward_mmap(addr, len, prot, flags, fd, offset);
    if (mapped == MAP_FAILED && made_room_to_retry()) {
        errno = saved_errno;
        mapped = onward_mmap(addr, len, prot, flags, fd, offset);
    }
    /* Any other flag makes a stack, or has a say in the pages. */
    if (mapped != MAP_FAILED && len >= HUGE_MAPPING_BYTES && prot == (PROT_READ | PROT_WRITE) &&
        (flags & ~MAP_NORESERVE) == (MAP_PRIVATE | MAP_ANONYMOUS))
        recycler_note_mapped(mapped, len, __builtin_return_address(0));
    return mapped;
}

VERSIONED_WRAPPER(munmap);
int wrapped_munmap(void *addr, size_t len)
{
    recycler_note_unmapping(addr, len);
    return onward_munmap(addr, len);
}

#ifdef __GLIBC__
VERSIONED_WRAPPER(mmap64) __attribute__((alias("wrapped_mmap")));
#endif

VERSIONED_WRAPPER(mremap);
void *wrapped_mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    const int saved_errno = errno;
    void *target;
    MREMAP_TARGET(target, flags);
    recycler_note_setting(addr, old_len, SETS_ANYTHING_ELSE);
    if (flags & MREMAP_FIXED)
        recycler_note_setting(target, new_len, SETS_ANYTHING_ELSE);
    if (new_len > old_len)
        recycler_note_growth(new_len - old_len, GROWTH_MAPPING);
    void *mapped = onward_mremap(addr, old_len, new_len, flags, target);
    if (mapped != MAP_FAILED || !made_room_to_retry())
        return mapped;
    errno = saved_errno;
    return onward_mremap(addr, old_len, new_len, flags, target);
}

/* Any advice that is not known to leave the range as it was counts, also one yet to be invented. */
static void note_advice(const void *addr, size_t len, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE)
        recycler_note_setting(addr, len, DROPS_PAGES);
    else if (advice != MADV_WILLNEED && advice != MADV_COLD && advice != MADV_COLLAPSE &&
             advice != MADV_POPULATE_READ && advice != MADV_POPULATE_WRITE)
        recycler_note_setting(addr, len,
                              advice == MADV_HUGEPAGE ? SETS_HUGE_PAGES : SETS_ANYTHING_ELSE);
}

VERSIONED_WRAPPER(madvise);
int wrapped_madvise(void *addr, size_t len, int advice)
{
    note_advice(addr, len, advice);
    return onward_madvise(addr, len, advice);
}

EXPORTED int posix_madvise(void *addr, size_t len, int advice)
{
    if (!next_posix_madvise)
        FIND_NEXT(posix_madvise)
    note_advice(addr, len, advice);
    return next_posix_madvise(addr, len, advice);
}

/* A runtime reserves its heap, and opens it in this way. Protection is reset as a block is kept. */
EXPORTED int mprotect(void *addr, size_t len, int prot)
{
    if (heap_holds(addr, len))
        recycler_note_setting(addr, len, SETS_ANYTHING_ELSE);
    if (prot & PROT_WRITE && len >= LARGE_BYTES)
        recycler_note_growth(len, GROWTH_MAPPING);
    return onward_mprotect(addr, len, prot);
}

EXPORTED int mlock(const void *addr, size_t len)
{
    return (int)syscall(SYS_mlock, addr, len);
}

EXPORTED int mlockall(int flags)
{
    return (int)syscall(SYS_mlockall, flags);
}

#if defined __GLIBC__ && defined PKEY_DISABLE_ACCESS
/* A key outlasts that reset. Where this libc has no such function, no program calls it. */
EXPORTED int pkey_mprotect(void *addr, size_t len, int prot, int pkey)
{
    return pkey == -1 ? mprotect(addr, len, prot)
                      : (int)syscall(SYS_pkey_mprotect, addr, len, prot, pkey);
}
#endif

/* libnuma and hwloc set a NUMA policy so. A handler of faults counts on pages being absent. */
void before_syscall(long number, const long *arguments)
{
    const void *start = (const void *)arguments[0]; // NOLINT(performance-no-int-to-ptr)
    if (number == SYS_madvise)
        note_advice(start, (size_t)arguments[1], (int)arguments[2]);
    else if (number == SYS_mlockall || number == SYS_userfaultfd)
        recycler_stop();
    else if (number == SYS_mbind || number == SYS_mlock || number == SYS_mlock2 ||
             number == SYS_pkey_mprotect || (number == SYS_mmap && arguments[3] & MAP_FIXED))
        recycler_note_setting(start, (size_t)arguments[1], SETS_ANYTHING_ELSE);
}

/* Its stack is mapped inside libc. */
EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                            void *(*start_routine)(void *), void *arg)
{
    if (!next_pthread_create)
        FIND_NEXT(pthread_create)
    const int refusal = next_pthread_create(newthread, attr, start_routine, arg);
    recycler_note_thread();
    return refusal == EAGAIN && recycler_release_all()
               ? next_pthread_create(newthread, attr, start_routine, arg)
               : refusal;
}

void before_program(void)
{
    recycler_make_way();
}

void after_failed_program(void)
{
}

void before_filter(void)
{
    recycler_stop();
}
