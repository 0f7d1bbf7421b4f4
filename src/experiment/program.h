/* The program experiment: one run of the user's whole program. */
#ifndef GEMMFAULT_EXPERIMENT_PROGRAM_H
#define GEMMFAULT_EXPERIMENT_PROGRAM_H

#include "child/child.h"

/* Sets its metrics. */
void program_describe(json_t *sample, const struct ending *ending);

#endif
