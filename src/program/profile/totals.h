/* Sums of calls by shape. The totals are a JSON object that only these functions look into. */
#ifndef GEMMFAULT_PROGRAM_PROFILE_TOTALS_H
#define GEMMFAULT_PROGRAM_PROFILE_TOTALS_H

#include "engine/plan.h"

/* Takes over a record with the axes and metrics of the trace experiment. */
void totals_add(json_t *totals, json_t *record);
/* Makes a case of each shape, most costly first. */
void totals_into_plan(json_t *totals, struct plan *plan);
/* After that: the id of the case that such a record went into, or 0. */
size_t totals_id(const json_t *totals, const json_t *record);

#endif
