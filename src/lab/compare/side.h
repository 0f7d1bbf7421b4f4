/* A side is the saved runs of one boot, library or host. */
#ifndef GEMMFAULT_LAB_COMPARE_SIDE_H
#define GEMMFAULT_LAB_COMPARE_SIDE_H

#include "engine/plan.h"

struct side {
    char *name;
    struct plan **plans;
    size_t count;
};

/* Appends a plan, which the side then owns. */
void side_add(struct side *side, struct plan *plan);
void side_free(struct side *side);

#endif
