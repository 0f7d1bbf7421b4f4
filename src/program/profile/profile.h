/*
 * A *profile* is all that a trace saves, as cases of a plan: one for each *shape* of BLAS call, and
 * for each *run* of the program its case, then an *inventory* of prices, then its *stacks*. It
 * holds counts and prices, from which trace/ derives every cost and verdict. See docs/format.md.
 */
#ifndef GEMMFAULT_PROGRAM_PROFILE_PROFILE_H
#define GEMMFAULT_PROGRAM_PROFILE_PROFILE_H

#include "engine/experiment.h"
#include "engine/plan.h"

extern const struct experiment experiment_trace, experiment_inventory, experiment_stack;

/*
 * merge.c: Sums of calls by shape. The totals are a JSON object that only these functions look
 * into.
 */

/* Takes over a record with the axes and metrics of the trace experiment. */
void totals_add(json_t *totals, json_t *record);
/* Makes a case of each shape, most costly first. */
void totals_into_plan(json_t *totals, struct plan *plan);
/* After that: the id of the case that such a record went into, or 0. */
size_t totals_id(const json_t *totals, const json_t *record);

/* merge.c: The traces of several ranks as one. */

/* A new plan with the runs of all, and the sums for shapes that they share. */
struct plan *profiles_merge(struct plan *const *plans, size_t count);

#endif
