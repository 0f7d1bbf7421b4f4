/* Turns lists of values into the cases of a plan, and gives each its baseline. */
#ifndef GEMMFAULT_ENGINE_PRODUCT_H
#define GEMMFAULT_ENGINE_PRODUCT_H

#include "engine/plan.h"

/*
 * `lists` maps axes to arrays of values, in the order given; the last varies fastest. A value that
 * is itself a record sets several axes. `baseline` is "AXIS", "AXIS=VALUE" or "" for the default.
 */
bool product_add_cases(struct plan *plan, json_t *lists, const char *baseline, struct error *error);

#endif
