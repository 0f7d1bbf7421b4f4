#include "sys/bare/cgroup_walk.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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
    static struct reader reader;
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
