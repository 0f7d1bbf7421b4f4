/*
 * The other ways in which a program takes memory: mappings of its own, and child processes that
 * fork() handlers do not hear of. The recycler gives way, and the call goes on as it was made.
 */
#include "preload/exported.h"
#include "recycle/live.h"
#include "recycle/policy.h"
#include "recycle/recycler.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WRAPPED(X)                                                                                 \
    X(mmap)                                                                                        \
    X(mprotect) X(execve) X(execv) X(execvp) X(posix_spawn) X(posix_spawnp) X(system) X(popen)
#define DECLARE(name) static __typeof__(name) *next_##name;
#define FIND(name) memcpy(&next_##name, &(void *){dlsym(RTLD_NEXT, #name)}, sizeof(void *));

WRAPPED(DECLARE)

/* Early, since dlsym() is not safe after vfork(). Another library's constructor may be earlier. */
__attribute__((constructor)) static void look_up(void)
{
    WRAPPED(FIND)
}

/* An allocator maps memory as it starts, which may be from inside dlsym(). */
static void *map(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    if (next_mmap)
        return next_mmap(addr, len, prot, flags, fd, offset);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    const int saved_errno = errno;
    if (flags & MAP_FIXED && !(flags & MAP_ANONYMOUS && flags & MAP_PRIVATE && prot & PROT_WRITE))
        live_forget(addr, len);
    if (prot != PROT_NONE)
        recycler_note_growth(len, GROWTH_MAPPING);
    void *mapped = map(addr, len, prot, flags, fd, offset);
    /* Another allocator may be the caller, and hold its locks. */
    if (mapped != MAP_FAILED || errno != ENOMEM || !policy.libc_allocator ||
        !recycler_release_all())
        return mapped;
    errno = saved_errno;
    return map(addr, len, prot, flags, fd, offset);
}

#ifdef __GLIBC__
EXPORTED __typeof__(mmap) mmap64 __attribute__((alias("mmap")));
#endif

/* A block with a guard page in it is fit to be unmapped, but not to be handed out again. */
EXPORTED int mprotect(void *addr, size_t len, int prot)
{
    if ((prot & (PROT_READ | PROT_WRITE)) != (PROT_READ | PROT_WRITE))
        live_forget(addr, len);
    else if (len >= LARGE_BYTES)
        recycler_note_growth(len, GROWTH_MAPPING);
    return next_mprotect ? next_mprotect(addr, len, prot)
                         : (int)syscall(SYS_mprotect, addr, len, prot);
}

/* After vfork() the memory is still the parent's. */
static void before_child(void)
{
    if (!next_popen)
        look_up();
    recycler_drain_all();
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    before_child();
    return next_execve(path, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    before_child();
    return next_execv(path, argv);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    before_child();
    return next_execvp(file, argv);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path,
                         const posix_spawn_file_actions_t *file_actions,
                         const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    before_child();
    return next_posix_spawn(pid, path, file_actions, attrp, argv, envp);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
                          const posix_spawn_file_actions_t *file_actions,
                          const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    before_child();
    return next_posix_spawnp(pid, file, file_actions, attrp, argv, envp);
}

EXPORTED int system(const char *command)
{
    before_child();
    return next_system(command);
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
    before_child();
    return next_popen(command, modes);
}
