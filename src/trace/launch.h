/* Runs the user's program as if this process were not in between. */
#ifndef GEMMFAULT_TRACE_LAUNCH_H
#define GEMMFAULT_TRACE_LAUNCH_H

#include "base/error.h"
#include "preload/ledger.h"

#include <jansson.h>

/* Has the programs that this process starts load the preloaded library. */
bool launch_preload(struct error *error);
/* The status of `env` for a program that it could not start: 126 or 127. */
int launch_failure_status(int exec_errno);

/* A new ledger, named in the environment; NULL with the reason. It lasts as long as the process. */
struct ledger *launch_ledger(uint64_t measured_bytes, struct error *error);

/* Why some calls may be missing from a ledger, or NULL. The caller frees it. */
char *launch_unobserved(const struct ledger *ledger);

struct ending {
    int wait_status;
    int exec_errno; /* Not 0 if it never started. */
};

/* Passes signals on until it ends, and sets the metrics of the `program` experiment. */
bool launch_and_wait(char *const *program, json_t *sample, struct ending *ending,
                     struct error *error);

#endif
