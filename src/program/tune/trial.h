/* One run of the user's program in a tuning: the first is traced, and outputs are compared. */
#ifndef GEMMFAULT_PROGRAM_TUNE_TRIAL_H
#define GEMMFAULT_PROGRAM_TUNE_TRIAL_H

#include "engine/plan.h"

/* As the `run_trial` of a schedule. */
json_t *tune_run_trial(const struct plan *plan, size_t index, struct error *error);

#endif
