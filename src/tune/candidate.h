/* What tune can put before a program. */
#ifndef GEMMFAULT_TUNE_CANDIDATE_H
#define GEMMFAULT_TUNE_CANDIDATE_H

#include "settings/settings.h"

struct candidate {
    const char *name;
    const char *malloc_library; /* As --preload names it, or NULL. */
    const char *variables;      /* Space-separated NAME=VALUE, or NULL. */
    const char *fix;            /* Space-separated options of fix, or NULL not to use it. */
};

/* How the name of a candidate starts that is a thread count. */
#define THREADS_CANDIDATE "threads-"

/* Ends with a NULL name. */
extern const struct candidate candidates[];
const char *candidate_name(size_t index);

/*
 * New settings for a case of the program experiment: the `variables` and the `wrapper` that it runs
 * with, and the `prefix` that does the same before `program` in a shell.
 */
struct settings candidate_treatment(const struct candidate *candidate, const char *program);
struct settings threads_treatment(size_t threads, const char *program);
struct settings plain_treatment(void);
void treatment_free(struct settings *treatment);

#endif
