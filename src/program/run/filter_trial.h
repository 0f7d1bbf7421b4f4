/* The command's end of inside/shared/variables.h. */
#ifndef GEMMFAULT_PROGRAM_RUN_FILTER_TRIAL_H
#define GEMMFAULT_PROGRAM_RUN_FILTER_TRIAL_H

#include "base/error.h"

#include <jansson.h>

/*
 * If seccomp filters are in force, has a child make the system calls of the preloaded libraries,
 * and tells those libraries the outcome in `variables`. False if they cannot work here.
 */
bool filter_trial(json_t *variables, struct error *error);

#endif
