/* What trace concludes. It borrows from the plan. Whatever was not measured is NaN. */
#ifndef GEMMFAULT_PROGRAM_TRACE_TRACING_H
#define GEMMFAULT_PROGRAM_TRACE_TRACING_H

#include "program/trace/calls.h"
#include "program/trace/site.h"

enum trace_verdict {
    TRACE_UNPRICED, /* Saved by a release that recorded no sites. */
    TRACE_NOT_FAULTS,
    TRACE_REFAULTS,
    TRACE_FIRST_TOUCH,
    TRACE_GEMM_FAULTS,
    TRACE_UNEXPLAINED,
};

enum next_step { NEXT_NOTHING, NEXT_FIX, NEXT_TUNE, NEXT_DIAGNOSE };
enum trace_hint { HINT_NONE, HINT_TINY_CALLS, HINT_SPINNING };

struct tracing {
    const struct plan *plan;
    struct bill *bills; /* One for each run, by rank. */
    size_t runs;
    struct bill sum;          /* Of them all, without charges. */
    const struct bill *worst; /* The one whose faults cost most; NULL without a run. */
    double least_seconds;     /* What they cost in the luckiest. */
    double job_seconds;       /* The longest run. */
    struct interval saving;   /* The wall time that fix would save. */
    struct site *sites;
    size_t site_count;

    struct calls calls;
    double outside_faults;
    const char *unobserved; /* Why calls may be missing, or NULL. */
    const char *failure;    /* How a run ended, if one did not succeed; or NULL. */
    bool not_loaded;        /* No process loaded the libraries. */

    enum trace_verdict verdict;
    enum trace_hint hint;
    enum next_step step;
    json_t *next;     /* The command for that step, or NULL. */
    json_t *diagnose; /* The command that examines the worst shape, or NULL. */
};

struct tracing tracing_of(const struct plan *plan);
/* Takes over the command for `calls.worst`, which only the lab can spell. Accepts NULL. */
void tracing_offer_diagnosis(struct tracing *tracing, json_t *command);
void tracing_free(struct tracing *tracing);
/* NULL for TRACE_UNPRICED. */
const char *trace_verdict_name(enum trace_verdict verdict);

/* Adds it to the result of the same plan. */
void tracing_write(const struct tracing *tracing, json_t *result);
/* A new array of the columns of `sites` or of `ranks`; NULL for any other table. */
json_t *tracing_columns(const char *table);

#endif
