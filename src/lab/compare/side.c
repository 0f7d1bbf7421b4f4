#include "lab/compare/side.h"

#include "base/heap.h"

#include <stdlib.h>

void side_add(struct side *side, struct plan *plan)
{
    side->plans = heap_grow(side->plans, side->count, sizeof(struct plan *));
    side->plans[side->count++] = plan;
}

void side_free(struct side *side)
{
    for (size_t i = 0; i < side->count; i++)
        plan_free(side->plans[i]);
    free(side->plans);
    free(side->name);
}
