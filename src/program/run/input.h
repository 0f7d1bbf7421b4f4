/* The standard input of a program that is run many times, each of which must read the same. */
#ifndef GEMMFAULT_PROGRAM_RUN_INPUT_H
#define GEMMFAULT_PROGRAM_RUN_INPUT_H

#include "base/error.h"

#include <sys/types.h>

struct input {
    int file;
    pid_t feeder; /* Or 0. */
};

/* Without a path it is this process's own input, from where that began; a terminal gives none. */
bool input_open(struct input *input, const char *path, struct error *error);
/* How many of its bytes, up to `most`, can be read again without waiting. */
size_t input_repeatable_bytes(const char *path, size_t most);
/* False if the run could not be given all that it asked for. */
bool input_close(const struct input *input, struct error *error);

#endif
