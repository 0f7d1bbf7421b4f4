#include "inside/runtime/runtime.h"

#include "inside/shared/variables.h"

#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct stat standard_error;
static bool is_open;

/* glibc has had a function of that name only since 2.33. */
static bool describe(struct stat *facts)
{
    return filters_are_harmless() && syscall(SYS_fstat, STDERR_FILENO, facts) == 0;
}

void notice_start(void)
{
    is_open = describe(&standard_error);
}

/* A closed pipe, a limit on file size and a terminal's background each answer with a signal. */
static void write_unsignalled(const char *text, size_t length)
{
    sigset_t provoked;
    sigset_t before;
    sigemptyset(&provoked);
    sigaddset(&provoked, SIGPIPE);
    sigaddset(&provoked, SIGXFSZ);
    sigaddset(&provoked, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &provoked, &before);
    if (write(STDERR_FILENO, text, length) < 0)
        sigtimedwait(&provoked, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void notice(const char *format, ...)
{
    struct stat now;
    if (!is_open || !describe(&now) || now.st_dev != standard_error.st_dev ||
        now.st_ino != standard_error.st_ino)
        return;
    char line[400] = "gemmfault: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length] = '\n';
    write_unsignalled(line, length + 1);
}
