#include "child/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Replays what earlier runs were given, and only then takes more: a pipe that the program never
 * reads may never end. Returns 0 or an errno.
 */
static int feed(int copy, int program)
{
    char chunk[4096];
    for (off_t at = 0;;) {
        struct pollfd ready[] = {{.fd = program}, {.fd = STDIN_FILENO, .events = POLLIN}};
        ssize_t got = pread(copy, chunk, sizeof chunk, at);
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
        if (pwrite(copy, chunk, (size_t)got, at) != got)
            return errno;
    }
}

static bool start_feeder(struct input *input)
{
    static FILE *copy;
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

bool input_open(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){0};
    if (!path && !isatty(STDIN_FILENO))
        return open_own(input) ||
               FAIL(error, "cannot pass on the standard input: %s", strerror(errno));
    path = path ? path : "/dev/null";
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
