/*
 * What the faults of one traced run cost in a period, and at which stacks. Times are estimates of
 * wall time, from bytes and page sizes. docs/tracing.md gives the method.
 */
#ifndef GEMMFAULT_PROGRAM_TRACE_COST_H
#define GEMMFAULT_PROGRAM_TRACE_COST_H

#include "engine/statistics.h"
#include "program/trace/period.h"

/* One for each sample of the run, in their order. */
struct stack_cost {
    const struct stack_sample *sample;
    bool is_startup;
    double blocks, faulted_bytes, refaulted_bytes, huge_share;
    double read_share; /* Of its bytes: those that were read first, and so faulted twice. */
    double seconds, refault_seconds, stranded_seconds;
    double saving_seconds; /* By recycling alone. */
};

bool stack_is(const struct stack_cost *stack, const char *kind);

struct run_cost {
    const struct traced_run *run; /* NULL in a sum. */
    double run_seconds, busy_seconds, system_seconds, faults, major_faults;
    bool is_priced; /* If not, it is from a release that recorded no sites, or it is damaged. */

    /* The part of the first touches that is a surcharge for cold memory, and is only assumed. */
    double cold_share;
    /* These six make up `seconds`. */
    double refault_seconds, first_touch_seconds, call_seconds, file_seconds, startup_seconds,
        unexplained_seconds;
    double seconds;
    double explained_seconds;              /* Of those, what stacks and calls account for. */
    double stranded_seconds;               /* A part of the first touches. */
    double faulted_bytes, refaulted_bytes; /* Without start-up. */
    double spinning_seconds;               /* Of threads that yield in a loop. */

    struct interval saving;   /* By fix, if the run waits for all of it. */
    double recycling_seconds; /* The part of that which is not from huge pages or a prefault. */
    double curable_seconds;   /* What recycling would save if it cleared nothing. */

    bool unsettled; /* Much was still in use when a process was last seen. */
    struct stack_cost *stacks;
    size_t count;
};

/* What the BLAS calls of a run took in faults. */
struct call_faults {
    double repeated_small, repeated_huge; /* Beyond one for each page of a fresh output. */
    double read_first,
        read_by_threads; /* The small ones that a beta causes, and a part of those. */
};

/* calls.c */
struct call_faults call_faults_of(const struct traced_run *run, double share);

/* The caller frees the stacks. */
struct run_cost run_cost_of(const struct traced_run *run, struct period period);

/* saving.c: What fix would make of a stack's bytes, by the rules of inside/shared/thresholds.h. */

/* Seconds of wall time for a byte. */
struct cure_prices {
    double fault;       /* As the stack had it. */
    double room;        /* The system time allows for that many times as much. */
    double small, huge; /* For the one thread that asks for a block. */
};

/* Adds to the run's saving. `curable` bytes would be recycled, and `later` ones are new memory
 * that follows a block like it. */
void saving_add(struct run_cost *cost, struct stack_cost *stack, double curable, double later,
                struct cure_prices prices);
/* If not, fix makes no prefault unless it is told to. */
bool run_is_on_one_node(const struct traced_run *run);
/* Whether fix gives huge pages to new memory there. */
bool run_has_huge_pages(const struct traced_run *run);

#endif
