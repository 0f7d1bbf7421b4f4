/*
 * What the runs of a tuning have shown so far: the symptoms of the first, and which candidate
 * leads.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_STANDING_H
#define GEMMFAULT_PROGRAM_TUNE_STANDING_H

#include "engine/plan.h"
#include "program/trace/tracing.h"

/* What each case of a tuning is there for. */

enum tune_role {
    TUNE_FIRST, /* A traced run, which proves the program to work and selects the candidates. */
    TUNE_PLAIN,
    TUNE_CANDIDATE,
    TUNE_PLAIN_AGAIN, /* These two are the fresh runs that a recommendation rests on. */
    TUNE_CONFIRM,
    TUNE_FIX_AGAIN, /* It joins them if another candidate leads, which has to beat it. */
    TUNE_ROLES,
};

const char *tune_role_name(enum tune_role role);
bool tune_role_is(const struct plan_case *item, enum tune_role role);
/* The last case with that role, or NO_CASE. */
size_t tune_role_find(const struct plan *plan, enum tune_role role);

/*
 * symptoms.c: What the traced first run of a tuning showed, as far as the choice of candidates
 * depends on it.
 */

/* Costs that some candidate can do something about. */
enum problem {
    PROBLEM_REFAULTS,      /* Of blocks from malloc that are filled. */
    PROBLEM_FIRST_TOUCHES, /* Of such blocks, in small pages. */
    PROBLEM_CALLS,         /* Pages that fault more than once in a BLAS call. */
    PROBLEM_UNEXPLAINED,   /* Most often small objects. */
    PROBLEM_SPARSE_HUGE,   /* Huge pages that were cleared for a few bytes each, perhaps. */
    PROBLEM_MAPPINGS,      /* Of memory that the program maps itself, in small pages. */
    PROBLEMS,
};

struct symptoms {
    bool known;
    double run_seconds;  /* Without the time that a cold file cache kept it waiting. */
    double cost_seconds; /* Of all its faults. */
    double seconds[PROBLEMS];
    bool has_sparse_tables, allocates_in_workers;
    const json_t *record; /* It has a flag for each built-in allocator that took memory. */
};

/* A new record, to be kept as the `traced` fact of that run. */
json_t *symptoms_record(const struct tracing *tracing);
struct symptoms symptoms_of(const struct plan *plan);
/* The most that the candidates could save together. */
double symptoms_curable_seconds(const struct symptoms *symptoms);

/* How the candidates of a tuning stand, and which of them leads. It borrows from the plan. */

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
/* The case of bare fix, if it helps too and so a leader has to be set against it; or NO_CASE. */
size_t standing_rival(const struct plan *plan, size_t leader);
/* Whether the screening runs alone leave little doubt that one is faster than the other. */
bool standing_is_far_ahead(const struct plan *plan, size_t index, size_t other);

#endif
