#include "inside/runtime/runtime.h"

#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// clang-format off
#define WRAPPED(X)                                                                                 \
    X(execve) X(execv) X(execvp) X(execvpe) X(fexecve)                                             \
    X(posix_spawn) X(posix_spawnp) X(system) X(popen)
// clang-format on

WRAPPED(DECLARE_NEXT)

/* Early, since dlsym() is not safe after vfork(). Another library's constructor may be earlier. */
EARLY_CONSTRUCTOR static void look_up(void)
{
    WRAPPED(FIND_NEXT)
}

static void begin(void)
{
    if (!next_popen)
        look_up();
    before_program();
}

static int failed_unless_zero(int result)
{
    if (result)
        after_failed_program();
    return result;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    begin();
    return failed_unless_zero(next_execve(path, argv, envp));
}

EXPORTED int execv(const char *path, char *const argv[])
{
    begin();
    return failed_unless_zero(next_execv(path, argv));
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    begin();
    return failed_unless_zero(next_execvp(file, argv));
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    begin();
    return failed_unless_zero(next_execvpe(file, argv, envp));
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
    begin();
    return failed_unless_zero(next_fexecve(fd, argv, envp));
}

EXPORTED int posix_spawn(pid_t *pid, const char *path,
                         const posix_spawn_file_actions_t *file_actions,
                         const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    begin();
    return failed_unless_zero(next_posix_spawn(pid, path, file_actions, attrp, argv, envp));
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
                          const posix_spawn_file_actions_t *file_actions,
                          const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    begin();
    return failed_unless_zero(next_posix_spawnp(pid, file, file_actions, attrp, argv, envp));
}

EXPORTED int system(const char *command)
{
    begin();
    const int status = next_system(command);
    if (status == -1)
        after_failed_program();
    return status;
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
    begin();
    FILE *stream = next_popen(command, modes);
    if (!stream)
        after_failed_program();
    return stream;
}
