/* Joins the cases of several sides on their axes, and compares each with the first side's. */
#ifndef GEMMFAULT_LAB_COMPARE_JOIN_H
#define GEMMFAULT_LAB_COMPARE_JOIN_H

#include "lab/compare/side.h"

/* One case on one side. */
struct joined {
    size_t side, runs;
    json_t *row;         /* Its axes and its pooled figures. */
    const char *failure; /* Why it has none, or stopped early; or NULL. */
    size_t baseline;     /* The place of the first side's, or NO_CASE for that itself. */
    struct interval speedup;
    size_t missing_from; /* For an unmatched one: a side that lacks it. */
};

struct join {
    struct joined *matched, *unmatched;
    size_t matched_count, unmatched_count;
    bool single_run; /* Some ratio has only one run on a side. */
};

/* `across` is an array of axes that are left out of the join. */
struct join join_sides(const struct side *sides, size_t count, const json_t *across);
void join_free(struct join *join);

#endif
