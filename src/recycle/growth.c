/*
 * The other ways in which a program takes memory: mappings of its own, and child processes that
 * fork() handlers do not hear of. The recycler gives way, and the call goes on as it was made.
 */
#include "preload/exported.h"
#include "preload/onward.h"
#include "preload/programs.h"
#include "preload/syscalls.h"
#include "recycle/live.h"
#include "recycle/policy.h"
#include "recycle/recycler.h"

#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

DECLARE_NEXT(pthread_create)

/* Another allocator may be the caller, and hold its locks. */
static bool made_room_to_retry(void)
{
    return errno == ENOMEM && policy.libc_allocator && recycler_release_all();
}

VERSIONED_WRAPPER(mmap);
void *wrapped_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    const int saved_errno = errno;
    if (flags & MAP_FIXED && !(flags & MAP_ANONYMOUS && flags & MAP_PRIVATE && prot & PROT_WRITE))
        live_forget(addr, len);
    if (prot != PROT_NONE)
        recycler_note_growth(len, GROWTH_MAPPING);
    void *mapped = onward_mmap(addr, len, prot, flags, fd, offset);
    if (mapped != MAP_FAILED || !made_room_to_retry())
        return mapped;
    errno = saved_errno;
    return onward_mmap(addr, len, prot, flags, fd, offset);
}

#ifdef __GLIBC__
VERSIONED_WRAPPER(mmap64) __attribute__((alias("wrapped_mmap")));
#endif

VERSIONED_WRAPPER(mremap);
void *wrapped_mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    const int saved_errno = errno;
    va_list rest;
    va_start(rest, flags);
    void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    if (new_len > old_len)
        recycler_note_growth(new_len - old_len, GROWTH_MAPPING);
    void *mapped = onward_mremap(addr, old_len, new_len, flags, target);
    if (mapped != MAP_FAILED || !made_room_to_retry())
        return mapped;
    errno = saved_errno;
    return onward_mremap(addr, old_len, new_len, flags, target);
}

/* Its stack is mapped inside libc. */
EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                            void *(*start_routine)(void *), void *arg)
{
    if (!next_pthread_create)
        FIND_NEXT(pthread_create)
    const int refusal = next_pthread_create(newthread, attr, start_routine, arg);
    return refusal == EAGAIN && recycler_release_all()
               ? next_pthread_create(newthread, attr, start_routine, arg)
               : refusal;
}

/* Such advice would end with the block's mapping, and must not pass to its next user. */
VERSIONED_WRAPPER(madvise);
int wrapped_madvise(void *addr, size_t len, int advice)
{
    enum { GUARD_INSTALL = 102 };
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == MADV_DONTDUMP ||
        advice == GUARD_INSTALL)
        live_forget(addr, len);
    return onward_madvise(addr, len, advice);
}

/* A block with a guard page in it is fit to be unmapped, but not to be handed out again. */
EXPORTED int mprotect(void *addr, size_t len, int prot)
{
    if ((prot & (PROT_READ | PROT_WRITE)) != (PROT_READ | PROT_WRITE))
        live_forget(addr, len);
    else if (len >= LARGE_BYTES)
        recycler_note_growth(len, GROWTH_MAPPING);
    return onward_mprotect(addr, len, prot);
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
}

void before_syscall(long number, const long *arguments)
{
    (void)number;
    (void)arguments;
}
