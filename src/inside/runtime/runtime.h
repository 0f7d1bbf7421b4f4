/*
 * What all three libraries need in another's process. A *wrapper* stands in front of a function of
 * libc, and passes each call *onward* to the *next* definition.
 *
 * Code under inside/ never exits, aborts or guesses, and leaves errno as the program would have
 * found it. On any trouble it steps aside, and the program runs as it would have.
 */
#ifndef GEMMFAULT_INSIDE_RUNTIME_RUNTIME_H
#define GEMMFAULT_INSIDE_RUNTIME_RUNTIME_H

#include "sys/bare/mapping.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Marks the few symbols of a preloaded library that the program around it can see. */
#define EXPORTED __attribute__((visibility("default")))

/* Any other model may call malloc at a thread's first use. */
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/*
 * Declares wrapped_NAME, which gets the calls that were linked to libc's NAME, while dlsym() still
 * finds libc's own. UCX, Open MPI and libfabric overwrite the munmap that dlsym() gives them, to
 * learn of pages that leave, and malloc calls only libc's. The loader binds a reference to a
 * version that is not the default, and dlsym() passes over it.
 */
#ifdef LIBC_VERSION
#define VERSIONED_WRAPPER(name)                                                                    \
    __asm__(".symver wrapped_" #name "," #name "@" LIBC_VERSION);                                  \
    EXPORTED __typeof__(name) wrapped_##name
#else
#define VERSIONED_WRAPPER(name) EXPORTED __typeof__(name) wrapped_##name __asm__(#name)
#endif

/* The handle in which dlsym() finds the next definition of a name: RTLD_NEXT, if preloaded. */
void *next_scope(const char *name);
/* It runs before that of recycler/late.c, which has calls come here. */
#define EARLY_CONSTRUCTOR __attribute__((constructor(101)))

/* In a wrapper, `next_NAME` is the function that it stands in front of. */
#define DECLARE_NEXT(name) static __typeof__(name) *next_##name;
#define FIND_NEXT(name)                                                                            \
    memcpy(&next_##name, &(void *){dlsym(next_scope(#name), #name)}, sizeof(void *));

/* In a wrapper of mremap(): its last argument, which only some flags call for. */
#define MREMAP_TARGET(target, flags)                                                               \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        (target) = (flags) & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;                        \
        va_end(rest);                                                                              \
    } while (0)

/*
 * The calls on mappings that a wrapper passes on. They work from the first instruction, since an
 * allocator maps memory as it starts, which may be from inside dlsym().
 */
void *onward_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset);
void *onward_mremap(void *addr, size_t old_len, size_t new_len, int flags, void *target);
int onward_munmap(void *addr, size_t len);
int onward_madvise(void *addr, size_t len, int advice);
int onward_mprotect(void *addr, size_t len, int prot);

/* syscalls.c wraps prctl() and syscall(). Each library defines these two. */

/* The last moment at which the library may make system calls of its own. */
void before_filter(void);
/* Any other call that goes through syscall(), with its six arguments. */
void before_syscall(long number, const long *arguments);

/* programs.c wraps the calls that start a program. Each library that has them defines these two. */

/* Both may be called after vfork(), and in a signal handler, and have to leave errno alone. */
void before_program(void);
void after_failed_program(void);

/* How the BLAS hooks tell the library that records sites of a call, if that is loaded too. */

/* `shape` is the place of its entry among the ledger's measured ones. */
void gemmfault_note_call(uint32_t shape, const void *output);

/*
 * A lock for code inside a program, where its holder may never come back: a signal handler can stop
 * it, or jump away from it. A thread waits as long as others get their turns, and no longer.
 */

struct timed_lock {
    pthread_mutex_t mutex;
    atomic_uint turns;
};

#define TIMED_LOCK_INITIALIZER                                                                     \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

/* False if one holder has had it for seconds. */
bool timed_lock_take(struct timed_lock *lock);
void timed_lock_release(struct timed_lock *lock);

/* A line on the program's standard error that can neither end the program nor land in its data. */

/* Notes which file standard error is. If the program puts another there, nothing is written. */
void notice_start(void);
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
