/* Races the candidates, drops the losers early, and confirms the winner on fresh runs. */
#ifndef GEMMFAULT_TUNE_RACE_H
#define GEMMFAULT_TUNE_RACE_H

#include "engine/schedule.h"

/* Adds a first plain run, the plain case, and the candidates. NULL `chosen` means all installed. */
void race_add_cases(struct plan *plan, const json_t *chosen, const json_t *thread_counts);
/* The most runs of the program that race_conduct() can make. */
size_t race_most_runs(const struct plan *plan);
bool race_conduct(struct plan *plan, struct schedule schedule, struct error *error);

enum { RACE_ROUNDS = 8 };

#endif
