/* The calls in a ledger, as cases of the trace experiment. */
#ifndef GEMMFAULT_PROGRAM_RECORD_SHAPES_H
#define GEMMFAULT_PROGRAM_RECORD_SHAPES_H

#include "engine/plan.h"
#include "inside/shared/call_ledger.h"

/*
 * Adds a case for each shape, most costly first. Returns a new array with the id of the case of
 * each measured entry, or 0.
 */
size_t *shapes_from_ledger(struct plan *plan, const struct ledger *ledger);

#endif
