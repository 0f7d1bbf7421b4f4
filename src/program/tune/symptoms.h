/* What the traced first run of a tuning showed, as far as the choice of candidates depends on it.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_SYMPTOMS_H
#define GEMMFAULT_PROGRAM_TUNE_SYMPTOMS_H

#include "engine/plan.h"
#include "program/trace/tracing.h"

/* Costs that some candidate can do something about. */
enum problem {
    PROBLEM_REFAULTS,      /* Of blocks from malloc that are filled. */
    PROBLEM_FIRST_TOUCHES, /* Of such blocks, in small pages. */
    PROBLEM_CALLS,         /* Pages that fault more than once in a BLAS call. */
    PROBLEM_UNEXPLAINED,   /* Most often small objects. */
    PROBLEM_SPARSE_HUGE,   /* Huge pages that were cleared for a few bytes each, perhaps. */
    PROBLEMS,
};

struct symptoms {
    bool known;
    double run_seconds;  /* Without the time that a cold file cache kept it waiting. */
    double cost_seconds; /* Of all its faults. */
    double seconds[PROBLEMS];
    bool has_sparse_tables, uses_torch, allocates_in_workers;
};

/* A new record, to be kept as the `traced` fact of that run. */
json_t *symptoms_record(const struct tracing *tracing);
struct symptoms symptoms_of(const struct plan *plan);
/* The most that the candidates could save together. */
double symptoms_curable_seconds(const struct symptoms *symptoms);

#endif
