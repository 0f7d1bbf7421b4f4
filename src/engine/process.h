/*
 * A trial is a new exec of this program, in a process group of its own, so that its environment,
 * preloads, threads and crash are its own. Nothing in that group outlives the trial or the parent.
 */
#ifndef GEMMFAULT_ENGINE_PROCESS_H
#define GEMMFAULT_ENGINE_PROCESS_H

#include "engine/plan.h"

/* The first argument that makes the program a trial. */
#define TRIAL_COMMAND "__trial"

/* From here on SIGINT, SIGTERM and SIGHUP end the current trial and are only noted. */
void interrupts_defer(void);
/* The signal that came, or 0. */
int interrupt_received(void);

/* A new sample, or NULL with the reason. */
json_t *process_run_trial(const struct plan *plan, size_t index, struct error *error);
/* The other end: `arguments` are those after TRIAL_COMMAND. Returns the exit status. */
int process_serve_trial(char *const *arguments);

/* Sets a variable from "NAME=VALUE". */
void environment_assign(const char *assignment);
/* Adds a library to LD_PRELOAD, ahead of those already there. */
void environment_preload(const char *library);
/* How a process ended, as in "was killed by signal 11 (...)". The caller frees it. */
char *process_ending(int wait_status);
/* The last line that was written to a file, or "". The caller frees it. */
char *process_last_words(int file);

#endif
