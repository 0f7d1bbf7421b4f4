/* What --runs and --time-limit still allow. */
#ifndef GEMMFAULT_PROGRAM_TUNE_BUDGET_H
#define GEMMFAULT_PROGRAM_TUNE_BUDGET_H

#include "engine/plan.h"

size_t budget_runs_made(const struct plan *plan);
/* The seconds that a further run of a case is expected to take, with what goes around it. */
double budget_run_seconds(const struct plan *plan, size_t index);
/* How many more plain runs there is room for. */
size_t budget_runs_left(const struct plan *plan);
/* As the `may_start` of a schedule. It also sets how long a run may take before it is given up. */
bool budget_admit(struct plan *plan, size_t index);

#endif
