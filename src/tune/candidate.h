/* What tune can put before a program. */
#ifndef GEMMFAULT_TUNE_CANDIDATE_H
#define GEMMFAULT_TUNE_CANDIDATE_H

#include <jansson.h>

struct candidate {
    const char *name;
    const char *malloc_library; /* As --preload names it, or NULL. */
    const char *variables;      /* Space-separated NAME=VALUE, or NULL. */
    const char *fix;            /* Space-separated options of fix, or NULL not to use it. */
};

/* Ends with a NULL name. */
extern const struct candidate candidates[];
const char *candidate_name(size_t index);

/* New arrays of words. They keep the LD_PRELOAD and GLIBC_TUNABLES that the user has set. */
json_t *candidate_prefix(const struct candidate *candidate);
json_t *threads_prefix(size_t threads);

#endif
