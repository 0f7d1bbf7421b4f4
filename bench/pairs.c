/*
 * Prints the nanoseconds of one malloc and free, with the block filled or not, or of one realloc.
 * Usage: pairs malloc|fill|realloc BYTES THREADS
 */
#include "base/bare/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *mode;
static size_t bytes, steps;

static void *work(void *unused)
{
    const int fills = strcmp(mode, "fill") == 0;
    const int grows = strcmp(mode, "realloc") == 0;
    char *block = NULL;
    for (size_t step = 1; step <= steps; step++) {
        if (!grows)
            free(block);
        block = grows ? realloc(block, step * bytes)
                      : malloc(bytes); // NOLINT(bugprone-suspicious-realloc-usage)
        if (!block)
            abort();
        /* The first is always filled, so that a recycler takes an interest. */
        memset(block, 1, fills || step == 1 ? bytes : 1);
        __asm__ volatile("" : : "r"(block) : "memory");
    }
    free(block);
    return unused;
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    mode = words[1];
    bytes = strtoul(words[2], NULL, 10);
    steps = strcmp(mode, "fill") == 0 ? 100 : 2000000;
    pthread_t other;
    const int64_t start = clock_ns();
    const int two = strcmp(words[3], "2") == 0 && pthread_create(&other, NULL, work, NULL) == 0;
    work(NULL);
    if (two)
        pthread_join(other, NULL);
    printf("%.3f\n", (double)(clock_ns() - start) / (double)steps);
    return 0;
}
