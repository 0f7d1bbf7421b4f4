#include "program/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static FILE *copy; /* Of what a pipe has given so far. */

/*
 * Replays what earlier runs were given, and only then takes more: a pipe that the program never
 * reads may never end. Returns 0 or an errno.
 */
static int feed(int kept, int program)
{
    char chunk[4096];
    for (off_t at = 0;;) {
        struct pollfd ready[] = {{.fd = program}, {.fd = STDIN_FILENO, .events = POLLIN}};
        ssize_t got = pread(kept, chunk, sizeof chunk, at);
        if (got < 0)
            return errno;
        if (got && write(program, chunk, (size_t)got) != got)
            return 0;
        at += got;
        if (got || poll(ready, 2, -1) < 0)
            continue;
        if (ready[0].revents || (got = read(STDIN_FILENO, chunk, sizeof chunk)) <= 0)
            return 0;
        errno = ENOSPC;
        if (pwrite(kept, chunk, (size_t)got, at) != got)
            return errno;
    }
}

static bool start_feeder(struct input *input)
{
    int ends[2];
    if (!copy && (copy = tmpfile()))
        fcntl(fileno(copy), F_SETFD, FD_CLOEXEC);
    if (!copy || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *input = (struct input){ends[0], fork()};
    if (input->feeder == 0) {
        close(ends[0]);
        _exit(feed(fileno(copy), ends[1]));
    }
    close(ends[1]);
    if (input->feeder < 0)
        close(ends[0]);
    return input->feeder > 0;
}

static bool open_own(struct input *input)
{
    static off_t start = -1;
    struct stat facts;
    if (fstat(STDIN_FILENO, &facts) == 0 && (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode)))
        return start_feeder(input);
    start = start < 0 ? lseek(STDIN_FILENO, 0, SEEK_CUR) : lseek(STDIN_FILENO, start, SEEK_SET);
    input->file = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return input->file >= 0;
}

static bool is_own(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

size_t input_repeatable_bytes(const char *path, size_t most)
{
    struct stat facts;
    if (is_own(path) && copy && fstat(fileno(copy), &facts) == 0)
        return (size_t)facts.st_size < most ? (size_t)facts.st_size : most;
    const bool found = (is_own(path) ? fstat(STDIN_FILENO, &facts) : stat(path, &facts)) == 0;
    return found && S_ISREG(facts.st_mode) ? most : 0;
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){0};
    if (is_own(path) && !isatty(STDIN_FILENO))
        return open_own(input) ||
               FAIL(error, "cannot pass on the standard input: %s", strerror(errno));
    path = is_own(path) ? "/dev/null" : path;
    input->file = open(path, O_RDONLY | O_CLOEXEC);
    return input->file >= 0 || FAIL(error, "--input: cannot open %s: %s", path, strerror(errno));
}

bool input_close(const struct input *input, struct error *error)
{
    close(input->file);
    int status = 0;
    if (input->feeder)
        waitpid(input->feeder, &status, 0);
    return !WIFEXITED(status) || !WEXITSTATUS(status) ||
           FAIL(error, "cannot keep a copy of the standard input: %s",
                strerror(WEXITSTATUS(status)));
}
