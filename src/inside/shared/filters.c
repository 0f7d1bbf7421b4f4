#include "inside/shared/variables.h"

#include "sys/bare/proc.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic enum { NOT_READ, HARMLESS, UNTRIED } filters;

size_t filters_count(const char *status_path)
{
    struct line_reader reader = {.file = open(status_path, O_RDONLY | O_CLOEXEC)};
    if (reader.file < 0)
        return FILTERS_UNKNOWN;
    size_t count = 0;
    /* The second of these lines is from Linux 5.9. */
    while (next_line(&reader)) {
        char *value = reader.line;
        const char *key = strsep(&value, ":");
        if (value && strcmp(key, "Seccomp") == 0)
            count = strtoul(value, NULL, 10) != 0;
        if (value && strcmp(key, "Seccomp_filters") == 0)
            count = strtoul(value, NULL, 10);
    }
    close(reader.file);
    return count;
}

static bool all_were_tried(void)
{
    const size_t count = filters_count("/proc/self/status");
    if (count == 0 || count == FILTERS_UNKNOWN)
        return count == 0;
    const char *tried = getenv(FILTERS_VARIABLE);
    return count == (tried ? strtoul(tried, NULL, 10) : filters_count("/proc/1/status"));
}

bool filters_are_harmless(void)
{
    if (filters == NOT_READ)
        filters = all_were_tried() ? HARMLESS : UNTRIED;
    return filters == HARMLESS;
}

void filters_note_new(void)
{
    filters = UNTRIED;
}
