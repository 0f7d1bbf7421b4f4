/* Joins saved runs on their axes. A side is the runs of one boot, library or host. */
#ifndef GEMMFAULT_COMPARE_JOIN_H
#define GEMMFAULT_COMPARE_JOIN_H

#include "engine/plan.h"

struct side {
    char *name;
    struct plan **plans;
    size_t count;
};

/* Appends a plan, which the side then owns. */
void side_add(struct side *side, struct plan *plan);
void side_free(struct side *side);

/*
 * Adds to `result` a row for each case on each side, compared with the first side's, and
 * `unmatched`. `across` is an array of axes that are left out of the join.
 */
void join_sides(const struct side *sides, size_t count, const json_t *across, double margin,
                json_t *result);
/* Adds `differences`: for each other side, how its machine, BLAS and settings differ. */
void join_differences(const struct side *sides, size_t count, json_t *result);

#endif
