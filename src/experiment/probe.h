/* Tiny cases, which show by running whether something works on this machine. */
#ifndef GEMMFAULT_EXPERIMENT_PROBE_H
#define GEMMFAULT_EXPERIMENT_PROBE_H

#include "engine/plan.h"

/* Adds one with that value on that axis, and returns its index. */
size_t probe_add(struct plan *plan, const struct experiment *experiment, const char *axis,
                 const char *value);
/* Whether a value of --preload can be loaded. The loader itself only grumbles if it cannot. */
bool probe_preload(const struct plan *like, const char *value);

#endif
