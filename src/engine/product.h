/* Turns lists of values into the cases of a plan, and gives each its baseline. */
#ifndef GEMMFAULT_ENGINE_PRODUCT_H
#define GEMMFAULT_ENGINE_PRODUCT_H

#include "engine/plan.h"

/* Sets axes of a case that are no keys of `given`, from those that are. */
typedef void case_filler(json_t *axes, const json_t *given);

struct baseline {
    const char *axis; /* NULL if nothing varies. */
    size_t position;  /* In its list. */
};

/* Takes what product_add_cases() does. */
bool product_choose_baseline(const struct experiment *experiment, json_t *lists,
                             const char *request, struct baseline *baseline, struct error *error);
/*
 * `lists` maps axes to arrays of values, in the order given; the last varies fastest. A value that
 * is itself a record sets several axes. `baseline` is "AXIS", "AXIS=VALUE" or "" for the default.
 * `fill` may be NULL. Axes that could not have the given value in some case are added to the array
 * `overruled`, which may be NULL too.
 */
bool product_add_cases(struct plan *plan, json_t *lists, const char *baseline, case_filler *fill,
                       json_t *overruled, struct error *error);

#endif
