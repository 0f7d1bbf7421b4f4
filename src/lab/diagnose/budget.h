/*
 * What a diagnosis can still afford. Only a --time-limit that the user gives, without --trials,
 * keeps work from being done; otherwise the least that decides anything is done however long it
 * takes.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_BUDGET_H
#define GEMMFAULT_LAB_DIAGNOSE_BUDGET_H

#include "engine/plan.h"

/* An estimate for one trial of a case with those axes, from the trials so far. */
double budget_trial_seconds(const struct plan *plan, const json_t *axes);
/* Infinite if nothing bounds them. */
double budget_seconds(const struct plan *plan);
/* Of the user's own case. */
double budget_trials(const struct plan *plan);
/* For a schedule. */
bool budget_may_start(struct plan *plan, size_t index);

#endif
