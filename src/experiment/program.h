/* The program experiment: one run of the user's whole program. */
#ifndef GEMMFAULT_EXPERIMENT_PROGRAM_H
#define GEMMFAULT_EXPERIMENT_PROGRAM_H

#include "child/child.h"
#include "engine/experiment.h"

extern const struct experiment experiment_program;

/* Sets its metrics. */
void program_describe(json_t *sample, const struct ending *ending);

#endif
