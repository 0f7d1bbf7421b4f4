/*
 * The course of a tuning: a traced run, one run of each candidate or a race that drops the losers
 * early, and the leader again on fresh runs. A plain run comes last, to leave the program's files
 * as they should be. It continues from whatever the plan has already.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_RACE_H
#define GEMMFAULT_PROGRAM_TUNE_RACE_H

#include "engine/plan.h"
#include "engine/schedule.h"

enum { RACE_ROUNDS = 8, RUNS_DEFAULT = 20, CONFIRMING_ROUNDS_MOST = 20 };

/* Adds the first run and the plain case. */
void race_prepare(struct plan *plan);
/* Whether a saved plan has its cases where a tuning puts them. */
bool race_is_sound(const struct plan *plan);
/* The most runs of the program that race_conduct() can still make. */
size_t race_most_runs(const struct plan *plan);
bool race_conduct(struct plan *plan, struct schedule schedule, struct error *error);

/* budget.c: What --runs and --time-limit still allow. */

size_t race_runs_made(const struct plan *plan);
/* The seconds that a further run of a case is expected to take, with what goes around it. */
double race_run_seconds(const struct plan *plan, size_t index);
/* How many more plain runs there is room for. */
size_t race_runs_left(const struct plan *plan);
/* As the `may_start` of a schedule. It also sets how long a run may take before it is given up. */
bool race_admit(struct plan *plan, size_t index);

/*
 * trial.c: One run of the user's program in a tuning: the first is traced, and outputs are
 * compared.
 */

/* As the `run_trial` of a schedule. */
json_t *tune_run_trial(const struct plan *plan, size_t index, struct error *error);

/*
 * inputs.c: What a tuned program is given: its standard input, and the files that its commands name
 * and that it does not write. The first run records hashes of these as `inputs`, for a resume to
 * check.
 */

/* tune_run_trial(), with that record. */
json_t *inputs_run_trial(const struct plan *plan, size_t index, struct error *error);
/* False with the difference. */
bool inputs_are_the_same(const struct plan *plan, struct error *error);

#endif
