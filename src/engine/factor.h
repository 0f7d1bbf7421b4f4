/*
 * A *factor* is an axis in which the cases of a plan differ, together with any that always change
 * with it, as n and m do under --size. Its *levels* are its values, in the order of the cases. All
 * is worked out from the cases, so it holds for saved and joined plans too.
 */
#ifndef GEMMFAULT_ENGINE_FACTOR_H
#define GEMMFAULT_ENGINE_FACTOR_H

#include "engine/plan.h"

struct factor {
    const char *name; /* Of its first axis, or of the shorthand for them all. */
    json_t *axes;     /* An array of their names. */
    size_t count;     /* Of its levels. */
    size_t *example;  /* For each level, the first case that has it. */
    size_t *level;    /* For each case. */
};

struct factors {
    const struct plan *plan;
    struct factor *items;
    size_t count;
};

struct factors factors_of(const struct plan *plan);
void factors_free(struct factors *factors);
/* By any of its axes, or their shorthand. NULL if that does not vary, or `name` is NULL. */
const struct factor *factor_named(const struct factors *factors, const char *name);
/* What a level is, on the first axis. Borrowed. */
json_t *factor_value(const struct factors *factors, const struct factor *factor, size_t level);
/*
 * For each case, the one that has this level and is otherwise the same, as far as the factor leaves
 * a choice; or NO_CASE. One of the same run is preferred. The caller frees the array.
 */
size_t *factor_partners(const struct factors *factors, const struct factor *factor, size_t level);

/* Gives every case a new baseline. The request is as for product_add_cases(). */
bool factors_set_baseline(struct plan *plan, const char *request, struct error *error);

#endif
