/* The traces of several ranks as one. */
#ifndef GEMMFAULT_PROGRAM_PROFILE_MERGE_H
#define GEMMFAULT_PROGRAM_PROFILE_MERGE_H

#include "engine/plan.h"

/* A new plan with the runs of all, and the sums for shapes that they share. */
struct plan *traces_merge(struct plan *const *plans, size_t count);

#endif
