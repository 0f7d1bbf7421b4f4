/* How runs differ apart from their figures: in the machine, the BLAS or the settings. */
#ifndef GEMMFAULT_LAB_COMPARE_DIFFERENCE_H
#define GEMMFAULT_LAB_COMPARE_DIFFERENCE_H

#include "engine/plan.h"

struct difference {
    size_t side;
    char *key;
    json_t *before, *after;
};

struct differences {
    struct difference *items;
    size_t count;
};

/* Adds those from one run to another, which is of that side. */
void differences_add(struct differences *differences, const struct plan *first,
                     const struct plan *second, size_t side);
void differences_free(struct differences *differences);

#endif
