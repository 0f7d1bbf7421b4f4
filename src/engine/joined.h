/* Several saved tables as one plan, so that one rule or pivot covers them all. */
#ifndef GEMMFAULT_ENGINE_JOINED_H
#define GEMMFAULT_ENGINE_JOINED_H

#include "engine/plan.h"

/*
 * A new plan that takes the cases of all, or NULL with the reason. They are of one experiment. If
 * they agree on a baseline it stays, and otherwise the default one is taken.
 */
struct plan *plans_join(struct plan *const *plans, size_t count, struct error *error);

#endif
