/* The program experiment: one run of the user's whole program. */
#ifndef GEMMFAULT_EXPERIMENT_PROGRAM_H
#define GEMMFAULT_EXPERIMENT_PROGRAM_H

#include <jansson.h>
#include <sys/resource.h>

/* Sets its metrics. */
void program_describe(json_t *sample, double seconds, const struct rusage *usage);

#endif
