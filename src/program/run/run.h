/*
 * A *run* is one execution of the user's whole program, which is never changed or rebuilt. Its
 * *input* is the same each time, and its *outputs* (outputs.h) can be compared with a plain run's.
 */
#ifndef GEMMFAULT_PROGRAM_RUN_RUN_H
#define GEMMFAULT_PROGRAM_RUN_RUN_H

#include "base/error.h"
#include "child/child.h"
#include "engine/experiment.h"
#include "engine/plan.h"
#include "inside/shared/segment.h"

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

extern const struct experiment experiment_program;

/* Whether it would inherit the libraries of fix. */
bool program_is_under_fix(void);

/* Its command, cut short to serve as a title; or NULL. The caller frees it. */
char *program_title(const json_t *header);

/*
 * input.c: The standard input of a program that is run many times, each of which must read the
 * same.
 */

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

/* named.c: The files that a command names. */

/*
 * Adds to an array all that could be a file's name in a word, or in an array of words: each word,
 * and its parts if it is a shell command, a list or an option with a value.
 */
void named_add(json_t *names, const json_t *words);
/* The same for a program's words, after the file that it stands for on the PATH. */
void named_add_program(json_t *names, const json_t *words);

/* filter_trial.c: The command's end of filters_are_harmless(). */

/*
 * If seccomp filters are in force, has a child make the system calls of the preloaded libraries,
 * and tells those libraries the outcome in `variables`. False if they cannot work here.
 */
bool filter_trial(json_t *variables, struct error *error);

/* sharing.c: The command's end of inside/shared/segment.h. */

/*
 * Zeroed memory that starts with `magic`, for good, and named in `variables`. NULL with the reason.
 */
void *sharing_create(const char *variable, size_t bytes, uint64_t magic, json_t *variables,
                     struct error *error);
/* Which programs of a run it does not speak for, or NULL. The caller frees it. */
char *sharing_missed(const struct program_counts *program_counts);

#endif
