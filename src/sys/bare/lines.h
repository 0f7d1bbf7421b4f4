/*
 * Reads a file of the kernel's line by line. Part of the preloaded libraries, so it allocates
 * nothing.
 */
#ifndef GEMMFAULT_SYS_BARE_LINES_H
#define GEMMFAULT_SYS_BARE_LINES_H

#include <stdbool.h>
#include <stddef.h>

enum { LINE_MOST = 400 };

struct reader {
    int file; /* The caller opens and closes it. */
    size_t at, filled;
    char buffer[256];     /* It may be on a thread's stack that is nearly full. */
    char line[LINE_MOST]; /* The end of a longer one is dropped. */
};

bool next_line(struct reader *reader);

#endif
