/* The ledger of sites, as a case of the inventory experiment and one for each stack that matters.
 */
#ifndef GEMMFAULT_PROGRAM_RECORD_INVENTORY_H
#define GEMMFAULT_PROGRAM_RECORD_INVENTORY_H

#include "engine/plan.h"
#include "program/record/listener.h"

/* `shape_ids` is from shapes_from_ledger(). */
void inventory_add(struct plan *plan, const struct listener *listener, const size_t *shape_ids,
                   double run_seconds);

#endif
