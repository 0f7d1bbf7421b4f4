/*
 * The main stage of a diagnosis: the user's case beside its variants. One round of all gives the
 * counts that decide mechanisms. Later rounds go only to cases whose times can still matter.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_SCREENING_H
#define GEMMFAULT_LAB_DIAGNOSE_SCREENING_H

#include "engine/schedule.h"

/* That a confirmation needs at least. */
enum { CONFIRMING_TRIALS = 2 * TRIALS_FOR_INTERVAL };

/* `given` is the user's case, and its variants follow it in the plan. */
bool screening_run(struct plan *plan, struct schedule schedule, size_t given, struct error *error);

#endif
