/*
 * The course of a tuning: a traced run, one run of each candidate or a race that drops the losers
 * early, and the leader again on fresh runs. A plain run comes last, to leave the program's files
 * as they should be. It continues from whatever the plan has already.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_RACE_H
#define GEMMFAULT_PROGRAM_TUNE_RACE_H

#include "engine/schedule.h"

enum { RACE_ROUNDS = 8, RUNS_DEFAULT = 20, CONFIRMING_ROUNDS_MOST = 20 };

/* Adds the first run and the plain case. */
void race_prepare(struct plan *plan);
/* Whether a saved plan has its cases where a tuning puts them. */
bool race_is_sound(const struct plan *plan);
/* The most runs of the program that race_conduct() can still make. */
size_t race_most_runs(const struct plan *plan);
bool race_conduct(struct plan *plan, struct schedule schedule, struct error *error);

#endif
