/* The program experiment: one run of the user's whole program. */
#ifndef GEMMFAULT_PROGRAM_RUN_RUN_H
#define GEMMFAULT_PROGRAM_RUN_RUN_H

#include "child/child.h"
#include "engine/experiment.h"

extern const struct experiment experiment_program;

/* Sets its metrics. */
void program_describe(json_t *sample, const struct ending *ending);

#endif
