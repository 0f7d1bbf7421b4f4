/*
 * A *tracing* is what trace concludes from a profile: the *cost* of each run and stack (cost.h),
 * the *sites* that the stacks come to, the BLAS *calls*, and a *verdict* with the next step. It is
 * a pure function of the profile, so a saved trace concludes as it did live.
 */
#ifndef GEMMFAULT_PROGRAM_TRACE_TRACING_H
#define GEMMFAULT_PROGRAM_TRACE_TRACING_H

#include "base/text.h"
#include "output/page.h"
#include "program/trace/cost.h"

/* calls.c: What the BLAS calls of a trace come to. Whatever was not measured is NaN. */

struct calls {
    double count, fresh, seconds, faults;
    double tiny;    /* Those that were only counted. */
    bool ambiguous; /* Some counted each other's faults. */
    struct call_faults repeats;
    json_t *worst; /* The row from calls_worst(), or NULL. */
};

/* Of the rows with a whole shape, that whose fresh calls took longest, or else the first; or NULL.
 */
json_t *calls_worst(const json_t *rows);
/* The caller frees `worst`. */
struct calls calls_of(const struct plan *plan);
/* Whether threads read many pages of fresh outputs before they wrote them. */
bool calls_read_with_threads(const struct plan *plan);

/*
 * site.c: A site is the innermost frame of an allocation that is the user's own or, if there is
 * none, the innermost that says something. Sites borrow from the plan.
 */

struct site {
    const json_t *frame; /* NULL for the stacks that were not kept apart. */
    json_t *stack;       /* The costliest that leads here. */
    json_t *row_ids;     /* Its own array: the shapes whose outputs it allocated. */
    bool is_startup;
    double blocks, bytes_min, bytes_max;
    double faulted_bytes, refaulted_bytes, huge_bytes;
    double seconds, refault_seconds;
    double stack_seconds;
};

/* The frame that stands for a stack, or NULL. */
const json_t *site_frame(const json_t *frames);
/* As in "model.py:41 in step" or "Rf_duplicate in libR.so". The caller frees it. */
char *site_text(const json_t *frame);

/* A new array, costliest first, summed over the runs. */
struct site *sites_of(const struct run_cost *costs, size_t run_count, size_t *count);
void sites_free(struct site *sites, size_t count);

/* What trace concludes. It borrows from the plan. Whatever was not measured is NaN. */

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
    struct run_cost *costs; /* One for each run, by rank. */
    size_t runs;
    struct run_cost sum;          /* Of them all, without stacks. */
    const struct run_cost *worst; /* The one whose faults cost most; NULL without a run. */
    double least_seconds;         /* The least that they cost in any run. */
    double job_seconds;           /* The longest run. */
    struct interval saving;       /* The wall time that fix would save. */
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

/* view.c: A trace: the verdict, the sites, what to do next, and then the calls and the ranks. */

void view_tracing(const struct tracing *tracing, struct page *page);

/* view_calls.c: The BLAS calls of a trace. */

void view_calls(const struct tracing *tracing, struct page *page);

/* view_sites.c: The sites of a trace: as lines, as a plot, and as stacks for a flame graph. */

void view_sites(const struct tracing *tracing, struct page *page);
void view_site_plot(const struct tracing *tracing, struct page *page);
void view_stacks(const struct tracing *tracing, struct page *page);
/* Two digits, since these are estimates. */
struct brief view_seconds(double seconds);

#endif
