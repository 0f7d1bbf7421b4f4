/*
 * The variables that a child gets beyond those of this process: a record of names and words, in
 * the order in which they were first given.
 */
#ifndef GEMMFAULT_CHILD_ENVIRONMENT_H
#define GEMMFAULT_CHILD_ENVIRONMENT_H

#include "base/error.h"

#include <jansson.h>

void environment_set(json_t *variables, const char *name, const char *value);
/* The same, except that a variable that is a list keeps what it has, with `value` prevailing. */
void environment_add(json_t *variables, const char *name, const char *value);
/* Gives "NAME=VALUE" to either of those. */
void environment_assign(json_t *variables, const char *assignment,
                        void (*how)(json_t *, const char *, const char *));
/* Adds a library to LD_PRELOAD, ahead of those already there. */
void environment_preload(json_t *variables, const char *library);
/* The same for a library that ships with the program. */
bool environment_preload_module(json_t *variables, const char *name, struct error *error);

/* Sets them in this process. Accepts NULL. */
void environment_apply(const json_t *variables);
/* A new array of the lines of a shell script that set them. */
json_t *environment_exports(const json_t *variables);
/* A new array of the words that set them for `next`, the command that follows, which may be "". */
json_t *environment_words(const json_t *variables, const char *next);

/* What the loader is to be given for a value of --preload. */
const char *preload_file(const char *value);
/* Adds a value of --preload to the variables of a child. */
bool preload_into(json_t *variables, const char *value, struct error *error);
/* Whether that took effect in this process. The loader passes over a library that it cannot open.
 */
bool preload_is_loaded(const char *value);
/* The first argument with which this program only answers that, for the value that follows. */
#define PRELOADED_COMMAND "__preloaded"

#endif
