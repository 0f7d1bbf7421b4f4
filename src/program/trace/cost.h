/*
 * What the faults of one traced run cost, and at which stacks. Times are estimates of wall time,
 * from bytes and page sizes. docs/tracing.md gives the method.
 */
#ifndef GEMMFAULT_PROGRAM_TRACE_COST_H
#define GEMMFAULT_PROGRAM_TRACE_COST_H

#include "engine/plan.h"

/* A stack that allocated memory, or that called a BLAS routine. It borrows from the plan. */
struct stack_cost {
    json_t *frames;  /* Innermost first, as docs/format.md has them. */
    json_t *row_ids; /* The shapes that it called, or whose outputs it allocated. */
    bool is_call, is_startup, is_mapping;
    double blocks, bytes_min, bytes_max;
    double faulted_bytes, refaulted_bytes, huge_share;
    double seconds, refault_seconds, saving_seconds;
};

struct run_cost {
    double rank; /* NaN if it was no part of a job. */
    const char *host;
    double run_seconds, system_seconds, faults;
    bool is_priced; /* If not, it is from a release that recorded no sites, or it is damaged. */
    bool is_damaged;

    /* The part of the first touches that is a surcharge for cold memory, and is only assumed. */
    double cold_share;
    double prefault_saving_seconds; /* What fix saves inside calls, beside saving_seconds. */
    /* These five make up `seconds`. */
    double refault_seconds, first_touch_seconds, call_seconds, startup_seconds, unexplained_seconds;
    double seconds;
    double explained_seconds; /* Of those, what stacks and calls account for. */
    double saving_seconds;
    double spinning_seconds; /* Of threads that yield in a loop. */

    bool sampled;    /* Only some blocks were looked at. */
    bool in_workers; /* Some were allocated by other threads than the first. */
    bool unsettled;  /* Much was still in use when a process was killed or replaced. */
    bool unobserved, partly_observed;
    const char *unresolved; /* Why native frames have no names, or NULL. */
    json_t *unseen_routines;
    struct stack_cost *stacks;
    size_t count;
};

/* What the BLAS calls of a run took in faults. */
struct call_faults {
    double repeated_small, repeated_huge; /* Beyond one for each page of a fresh output. */
    double read_first,
        read_by_threads; /* The small ones that a beta causes, and a part of those. */
};

/* `run` is a case of the program experiment. The caller frees the stacks. */
struct run_cost run_cost_of(const struct plan *plan, size_t run, struct call_faults calls);

#endif
