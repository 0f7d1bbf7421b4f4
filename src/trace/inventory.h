/* The ledger of sites, as a case of the inventory experiment and one for each stack that matters.
 */
#ifndef GEMMFAULT_TRACE_INVENTORY_H
#define GEMMFAULT_TRACE_INVENTORY_H

#include "engine/plan.h"
#include "trace/listener.h"

/* `shape_ids` is from shapes_from_ledger(). */
void inventory_add(struct plan *plan, const struct listener *listener, const size_t *shape_ids,
                   double run_seconds);

#endif
