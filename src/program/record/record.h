/*
 * Makes a profile. The *listener* shares two *ledgers* with the program, one of calls and one of
 * sites, and reads them once it has ended. The program could have written anything there, so every
 * index and length is checked.
 */
#ifndef GEMMFAULT_PROGRAM_RECORD_RECORD_H
#define GEMMFAULT_PROGRAM_RECORD_RECORD_H

#include "base/error.h"
#include "engine/plan.h"
#include "inside/shared/call_ledger.h"
#include "inside/shared/site_ledger.h"

#include <jansson.h>
#include <stdbool.h>

/* It lasts as long as the process. */
struct listener {
    struct call_ledger *ledger;
    struct site_ledger *sites;
};

/* Makes them, and adds the variables that have a child write to them. */
bool listener_open(struct listener *listener, uint64_t measured_bytes, json_t *variables,
                   struct error *error);
/* Why something may be missing from the ledgers, or NULL. The caller frees it. */
char *listener_unobserved(const struct listener *listener);

/* From the ledgers of a program that has ended to the cases of a trace. */

/* `run` is its sample of the program experiment. */
void profile_record(struct plan *plan, const struct listener *listener, json_t *run);

/* shapes.c: The calls in a ledger, as cases of the trace experiment. */

/*
 * Adds a case for each shape, most costly first. Returns a new array with the id of the case of
 * each measured entry, or 0.
 */
size_t *shapes_from_ledger(struct plan *plan, const struct call_ledger *ledger);

/*
 * inventory.c: The ledger of sites, as a case of the inventory experiment and one for each stack
 * that matters.
 */

/* `shape_ids` is from shapes_from_ledger(). */
void inventory_add(struct plan *plan, const struct listener *listener, const size_t *shape_ids,
                   double run_seconds);

/*
 * frames.c: From the frames in a ledger to records of `function`, `file`, `line`, `object` and
 * `own`.
 */

/*
 * A new array with an array of frames, innermost first, for each of those stacks. If native frames
 * cannot be named, `unresolved` is set to a new text that says why.
 */
json_t *frames_resolve(const struct site_ledger *ledger, const struct ledger_stack *const *stacks,
                       size_t count, char **unresolved);

/* price.c: What fresh memory costs on this machine. */

/* NaN for what cannot be had. */
struct prices {
    double small, huge; /* Seconds for a GiB to be faulted in and given back. */
    double read_first;  /* Further seconds for a GiB that two threads read before they write it. */
    double yield;       /* Seconds for a call of sched_yield(). */
};

/* Takes about a hundredth of the run that it is for, and from two to fifty milliseconds. */
struct prices prices_measure(double run_seconds, bool with_huge_pages, bool with_reads);

#endif
