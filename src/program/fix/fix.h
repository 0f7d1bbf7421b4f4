/*
 * fix turns its options into a *setup* of variables for the libraries, which do the work, and their
 * *tally* into a *summary*. The variables are all that the libraries are told, so a script that
 * sets them gets the same, except for --thp.
 */
#ifndef GEMMFAULT_PROGRAM_FIX_FIX_H
#define GEMMFAULT_PROGRAM_FIX_FIX_H

#include "base/error.h"
#include "inside/shared/segment.h"

#include <jansson.h>
#include <stdbool.h>

struct fix_setup {
    json_t *variables; /* The caller frees them, whether or not fix_setup() succeeds. */
    bool recycling, verbose;
    bool does_nothing; /* Recycling is off, and several NUMA nodes hold the prefault back. */
};

/* From the options that were given. It also applies --thp to this process, for the child's sake. */
bool fix_setup(const json_t *given, struct fix_setup *setup, struct error *error);

/* What was recycled and prefaulted, or why nothing was. The caller frees the text. */
char *fix_summary(const struct tally *counts, bool recycling);

#endif
