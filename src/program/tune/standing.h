/* How the candidates of a tuning stand, and which of them leads. It borrows from the plan. */
#ifndef GEMMFAULT_PROGRAM_TUNE_STANDING_H
#define GEMMFAULT_PROGRAM_TUNE_STANDING_H

#include "engine/plan.h"

struct entrant {
    size_t index; /* Of its case. */
    const char *name;
    size_t runs;
    double seconds, faults, peak_mib;
    struct interval speedup;
    bool changes_rounding, needs_installing;
    bool needs_check; /* It can change results, and nothing has shown that it did not. */
};

struct entrant entrant_of(const struct plan *plan, size_t index);
/* The plain runs that a candidate is set against: the traced one, if there is no other. */
struct entrant standing_plain(const struct plan *plan, size_t index);
/* Whether it took so many fewer faults than the traced run that it is worth timing. */
bool standing_is_promising(const struct plan *plan, size_t index);
bool standing_multiplies_memory(const struct entrant *entrant, const struct entrant *plain);
/* The candidate that is most worth confirming, or NO_CASE. */
size_t standing_leader(const struct plan *plan);

#endif
