#include "sys/bare/proc.h"

#include "sys/bare/region.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool next_line(struct line_reader *reader)
{
    size_t length = 0;
    for (;;) {
        if (reader->at == reader->filled) {
            const ssize_t got = read(reader->file, reader->buffer, sizeof reader->buffer);
            if (got <= 0)
                return false;
            reader->at = 0;
            reader->filled = (size_t)got;
        }
        const char letter = reader->buffer[reader->at++];
        if (letter == '\n')
            break;
        if (length + 1 < sizeof reader->line)
            reader->line[length++] = letter;
    }
    reader->line[length] = '\0';
    return true;
}

bool short_file_read_into(const char *path, char *text, size_t room)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t length = read(file, text, room - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool short_file_read(const char *path, char text[static SHORT_FILE_MOST])
{
    return short_file_read_into(path, text, SHORT_FILE_MOST);
}

bool is_first_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

bool process_sizes_read(struct process_sizes *sizes)
{
    size_t unused;
    size_t *const fields[] = {&sizes->mapped, &sizes->resident, &sizes->of_files,
                              &unused,        &unused,          &sizes->data};
    char text[SHORT_FILE_MOST];
    if (!short_file_read(OWN_PROC_FILE("statm"), text))
        return false;
    char *at = text;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = strtoul(at, &at, 10) * page_size();
    return true;
}

static bool names(char *list, const char *controller)
{
    for (const char *name; (name = strsep(&list, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

void cgroup_walk(const char *table, const char *controller,
                 void (*visit)(const char *group, void *context), void *context)
{
    static struct line_reader reader;
    reader.file = open(table, O_RDONLY | O_CLOEXEC);
    reader.at = reader.filled = 0;
    if (reader.file < 0)
        return;
    while (next_line(&reader)) {
        char *path = reader.line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        const bool unified = path && !*controllers;
        if (!path || (!unified && !names(controllers, controller)))
            continue;
        static char group[CGROUP_PATH_MOST];
        char *top = stpcpy(group, "/sys/fs/cgroup");
        top = unified ? top : stpcpy(stpcpy(top, "/"), controller);
        /* In a container only the top of the path exists; it holds the container's limits. */
        for (char *end = stpcpy(top, path); end; end = strrchr(top, '/')) {
            *end = '\0';
            visit(group, context);
        }
    }
    close(reader.file);
}
