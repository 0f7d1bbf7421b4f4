/*
 * A *child* is a command with its variables, and an *ending* is how it went. Every program that
 * gemmfault executes is started here. One that is measured runs under the *supervisor*, and none of
 * its descendants outlives it. One that is only observed runs under the *relay*, which ends
 * nothing.
 */
#ifndef GEMMFAULT_CHILD_CHILD_H
#define GEMMFAULT_CHILD_CHILD_H

#include "base/error.h"

#include <jansson.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child {
    const char *role;        /* For messages, as in "the program". */
    char *const *words;      /* Found and run as a shell would. */
    const json_t *variables; /* See environment.h. May be NULL. */
};

struct ending {
    int exec_errno; /* Not 0 if it never started. */
    int wait_status;
    double seconds;
    struct rusage usage;
};

/* Becomes the child. If that fails it returns the reason, an errno. */
int child_exec(const struct child *child);
/*
 * Forks a process that calls `prepare`, becomes the child, and is killed if this process dies.
 * `ending` must be from child_shared_memory(). Returns the process, or -1 with errno.
 */
pid_t child_start(const struct child *child, void (*prepare)(const void *context),
                  const void *context, struct ending *ending);
/* Zeroed memory that later forks share, for munmap(). NULL with errno. */
void *child_shared_memory(size_t bytes);
/* Sets `error` from errno, and returns false. */
bool child_cannot_start(const struct child *child, struct error *error);

/* As in "exited with status 1". The caller frees it. */
char *child_failure_text(int wait_status);
/* As in "cannot run x: Permission denied", with a cure for common slips. The caller frees it. */
char *child_exec_failure_text(const char *program, int exec_errno);
/* The status that a shell gives a program that it could not start: 126 or 127. */
int child_failure_status(int exec_errno);

#endif
