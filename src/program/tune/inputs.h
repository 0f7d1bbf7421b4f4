/*
 * What a tuned program is given: its standard input, and the files that its commands name and that
 * it does not write. The first run records hashes of these as `inputs`, for a resume to check.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_INPUTS_H
#define GEMMFAULT_PROGRAM_TUNE_INPUTS_H

#include "engine/plan.h"

/* tune_run_trial(), with that record. */
json_t *inputs_run_trial(const struct plan *plan, size_t index, struct error *error);
/* False with the difference. */
bool inputs_are_the_same(const struct plan *plan, struct error *error);

#endif
