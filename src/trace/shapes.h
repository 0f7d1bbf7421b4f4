/* A trace as a plan: a case for each shape, and one of the `program` experiment for each run. */
#ifndef GEMMFAULT_TRACE_SHAPES_H
#define GEMMFAULT_TRACE_SHAPES_H

#include "engine/plan.h"
#include "experiment/experiments.h"
#include "preload/ledger.h"

/* Adds the shapes in a ledger, most costly first. */
void shapes_from_ledger(struct plan *plan, const struct ledger *ledger);
/* A new plan with the runs of all, and the sums for shapes that they share. */
struct plan *shapes_merge(struct plan *const *plans, size_t count);
/* New axes of the gemm case that does what a row did, or NULL if its shape is unknown. */
json_t *shape_replay(const json_t *row);
/* The same for the worst of the rows: that whose fresh calls took longest, or else the first. */
json_t *shape_worst(const json_t *rows);
/* A new array of those for a saved trace: `all`, most costly first, or the worst. Or NULL. */
json_t *shapes_to_replay(const char *path, bool all, struct error *error);

#endif
