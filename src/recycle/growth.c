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
static void *map(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (next_mmap)
        return next_mmap(address, bytes, protection, flags, file, offset);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)syscall(SYS_mmap, address, bytes, protection, flags, file, offset);
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    const int saved_errno = errno;
    if (flags & MAP_FIXED &&
        !(flags & MAP_ANONYMOUS && flags & MAP_PRIVATE && protection & PROT_WRITE))
        live_forget(address, bytes);
    if (protection != PROT_NONE)
        recycler_note_growth(bytes, GROWTH_MAPPING);
    void *mapped = map(address, bytes, protection, flags, file, offset);
    /* Another allocator may be the caller, and hold its locks. */
    if (mapped != MAP_FAILED || errno != ENOMEM || !policy.libc_allocator ||
        !recycler_release_all())
        return mapped;
    errno = saved_errno;
    return map(address, bytes, protection, flags, file, offset);
}

#ifdef __GLIBC__
EXPORTED __typeof__(mmap) mmap64 __attribute__((alias("mmap")));
#endif

/* A block with a guard page in it is fit to be unmapped, but not to be handed out again. */
EXPORTED int mprotect(void *address, size_t bytes, int protection)
{
    if ((protection & (PROT_READ | PROT_WRITE)) != (PROT_READ | PROT_WRITE))
        live_forget(address, bytes);
    else if (bytes >= LARGE_BYTES)
        recycler_note_growth(bytes, GROWTH_MAPPING);
    return next_mprotect ? next_mprotect(address, bytes, protection)
                         : (int)syscall(SYS_mprotect, address, bytes, protection);
}

/* After vfork() the memory is still the parent's. */
static void before_child(void)
{
    if (!next_popen)
        look_up();
    recycler_drain_all();
}

EXPORTED int execve(const char *path, char *const words[], char *const variables[])
{
    before_child();
    return next_execve(path, words, variables);
}

EXPORTED int execv(const char *path, char *const words[])
{
    before_child();
    return next_execv(path, words);
}

EXPORTED int execvp(const char *file, char *const words[])
{
    before_child();
    return next_execvp(file, words);
}

EXPORTED int posix_spawn(pid_t *process, const char *path,
                         const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const words[],
                         char *const variables[])
{
    before_child();
    return next_posix_spawn(process, path, actions, attributes, words, variables);
}

EXPORTED int posix_spawnp(pid_t *process, const char *file,
                          const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const words[],
                          char *const variables[])
{
    before_child();
    return next_posix_spawnp(process, file, actions, attributes, words, variables);
}

EXPORTED int system(const char *command)
{
    before_child();
    return next_system(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    before_child();
    return next_popen(command, mode);
}
