#include "inside/runtime/runtime.h"
#include "inside/shared/variables.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

DECLARE_NEXT(prctl)
DECLARE_NEXT(syscall)

/* Early, since dlsym() is not safe in a signal handler. Another constructor may be earlier. */
EARLY_CONSTRUCTOR static void look_up(void)
{
    FIND_NEXT(prctl)
    FIND_NEXT(syscall)
}

static void step_aside(void)
{
    const int saved_errno = errno;
    before_filter();
    filters_note_new();
    errno = saved_errno;
}

EXPORTED int prctl(int option, ...)
{
    unsigned long words[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < 4; i++)
        words[i] = va_arg(rest, unsigned long);
    va_end(rest);
    if (!next_prctl)
        look_up();
    if (option == PR_SET_SECCOMP)
        step_aside();
    return next_prctl(option, words[0], words[1], words[2], words[3]);
}

/* libc's own reads six arguments too, however many were given. */
EXPORTED long syscall(long sysno, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, sysno);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    if (!next_syscall)
        look_up();
    if ((sysno == SYS_prctl && (int)words[0] == PR_SET_SECCOMP) ||
        (sysno == SYS_seccomp && (unsigned)words[0] <= SECCOMP_SET_MODE_FILTER))
        step_aside();
    else
        before_syscall(sysno, words);
    return next_syscall(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
