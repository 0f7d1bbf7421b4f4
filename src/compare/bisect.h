/* Which mitigation accounts for the difference between boots? See docs/mitigations.md. */
#ifndef GEMMFAULT_COMPARE_BISECT_H
#define GEMMFAULT_COMPARE_BISECT_H

#include "compare/join.h"

/* Groups runs, which it takes over, into a side for each state of the mitigations. */
struct side *bisect_group(struct plan **plans, size_t count, size_t *side_count);
/*
 * Sets `bisect` in a result that join_sides() made of those sides, whose first has the most
 * mitigations on: `outcome`, `reason`, `candidates`, `mitigation` and `next_parameters`.
 */
void bisect_decide(const struct side *sides, size_t count, double margin, json_t *result);

#endif
