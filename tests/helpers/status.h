/* What the kernel says of a helper's own memory. */
#ifndef GEMMFAULT_TESTS_HELPERS_STATUS_H
#define GEMMFAULT_TESTS_HELPERS_STATUS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline long kib_of(const char *file, const char *key)
{
    char line[256];
    long kib = 0;
    FILE *stream = fopen(file, "r");
    while (stream && fgets(line, sizeof line, stream))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtol(line + strlen(key), NULL, 10);
    if (stream)
        fclose(stream);
    return kib;
}

static inline long peak_mib(void)
{
    return kib_of("/proc/self/status", "VmHWM:") / 1024;
}

#endif
