/*
 * A trial is a new exec of this program, so that its environment, preloads, threads and crash are
 * its own.
 */
#ifndef GEMMFAULT_ENGINE_PROCESS_H
#define GEMMFAULT_ENGINE_PROCESS_H

#include "engine/plan.h"

/* The first argument that makes the program a trial. */
#define TRIAL_COMMAND "__trial"

/* A new sample, or NULL with the reason. */
json_t *process_run_trial(const struct plan *plan, size_t index, struct error *error);
/* The other end: `arguments` are those after TRIAL_COMMAND. Returns the exit status. */
int process_serve_trial(char *const *arguments, const struct experiment *const *known);

#endif
