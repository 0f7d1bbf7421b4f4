/*
 * A *tracing* is what trace concludes from a period of a profile: the *cost* of each run and stack
 * (cost.h), the *sites* that the stacks come to, the BLAS *calls*, and a *verdict* with the next
 * step. It is a pure function of the profile, so a saved trace concludes as it did live.
 */
#ifndef GEMMFAULT_PROGRAM_TRACE_TRACING_H
#define GEMMFAULT_PROGRAM_TRACE_TRACING_H

#include "base/text.h"
#include "output/page.h"
#include "program/trace/cost.h"

/* calls.c: What the BLAS calls of a whole trace come to. Whatever was not measured is NaN. */

struct calls {
    json_t *rows;    /* One for each shape, summed over the runs, costliest first. */
    size_t *row_ids; /* By the id of a shape; 0 if it has none. */
    double count, fresh, seconds, faults;
    double tiny;    /* Those that were only counted. */
    bool ambiguous; /* Some counted each other's faults. */
    json_t *worst;  /* The row from calls_worst(), or NULL. */
};

/* Of the rows with a whole shape, that whose fresh calls took longest, or else the first; or NULL.
 */
json_t *calls_worst(const json_t *rows);
struct calls calls_of(const struct profile *profile);
void calls_free(struct calls *calls);
/* Whether threads read many pages of fresh outputs before they wrote them. */
bool calls_read_with_threads(const struct traced_run *run);

/* allocators.c: Those that a runtime has built in, each known by the file that asks for memory. */

#define JEMALLOC_KEEP_HUGE "thp:always,dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0"

struct built_in_allocator {
    const char *name, *owner, *file;
    bool maps;           /* It takes mappings, and not blocks from malloc. */
    const char *setting; /* What to put before a command so that it keeps them. */
};

/* Ends with a NULL name. */
extern const struct built_in_allocator built_in_allocators[];
double allocator_seconds(const struct built_in_allocator *allocator, const struct run_cost *cost);

/*
 * origin.c: A stack comes to one *site*: its innermost frame that is the user's own or, if there is
 * none, the innermost that says something. Its *call* is what the user's code called, or else the
 * way into that frame's package.
 */

struct origin {
    const struct frame *frame; /* NULL for the stacks that were not kept apart. */
    const struct frame *entry; /* The one that stands for the call, or NULL. */
    const struct frame *caller;
    char call[96]; /* These two are "" if they are unknown. */
    struct brief package;
};

struct origin origin_of(const struct stack_sample *sample);
/* The frame that stands for a stack, or NULL. */
const struct frame *site_frame(const struct call_stack *stack);
/* As in "model.py:41 in step" or "Rf_duplicate in libR.so". The caller frees it. */
char *site_text(const struct frame *frame);
/* "" if it is unknown. */
const char *frame_language(const struct frame *frame);
/* Every allocation passes through such a one. */
bool frame_only_allocates(const struct frame *frame);

/* advice.c: What to write instead of a call that refaults, or NULL. */
const char *advice_for(const struct origin *origin, const struct stack_sample *sample);

/* site.c: The sum of the stacks that come to a site. */

struct site_call {
    struct origin origin;
    const struct stack_cost *costliest;
    double blocks, faulted_bytes, refaulted_bytes, seconds;
};

struct site {
    const struct frame *frame;          /* As in an origin. */
    const struct stack_cost *costliest; /* Of those that lead here. */
    const struct frame *caller;         /* That one's, where it matters; else NULL. */
    struct site_call *calls;            /* Costliest first; there is at least one. */
    size_t call_count;
    const char *advice;
    json_t *row_ids; /* Its own array: the shapes whose outputs it allocated. */
    double blocks, bytes_min, bytes_max;
    double faulted_bytes, refaulted_bytes, huge_bytes;
    double seconds, refault_seconds;
    double output_seconds;    /* Of those outputs. */
    double elsewhere_seconds; /* Under other callers. */
};

/* What trace concludes. It borrows from the profile. Whatever was not measured is NaN. */

enum trace_verdict {
    TRACE_UNPRICED, /* Saved by a release that recorded no sites. */
    TRACE_NOT_FAULTS,
    TRACE_REFAULTS,
    TRACE_FIRST_TOUCH,
    TRACE_FRAGMENTATION,
    TRACE_GEMM_FAULTS,
    TRACE_FILE_FAULTS,
    TRACE_UNEXPLAINED,
};

enum next_step { NEXT_NOTHING, NEXT_FIX, NEXT_TUNE, NEXT_DIAGNOSE, NEXT_TRACE };
enum trace_hint { HINT_NONE, HINT_TINY_CALLS, HINT_SPINNING };
/* Why the run may not wait for the faults. */
enum saving_doubt { DOUBT_NONE, DOUBT_THREADS, DOUBT_RANKS };

/* Summed over the runs. */
struct region_cost {
    const char *name;
    double entries, run_seconds, faulted_bytes, refaulted_bytes;
    double seconds, most_seconds; /* The second is that of one run. */
    enum trace_verdict verdict;
};

struct tracing {
    const struct profile *profile;
    struct period period;
    struct run_cost *costs; /* One for each run, by rank. */
    size_t runs;
    struct run_cost sum;            /* Of them all, without stacks. */
    const struct run_cost *worst;   /* The one whose faults cost most. */
    const struct run_cost *telling; /* The same without start-up, which the verdict is about. */
    double least_seconds;           /* The least that they cost in any run. */
    double job_seconds;             /* The longest run. */
    bool is_complete;
    struct interval saving; /* The wall time that fix would save. */
    enum saving_doubt doubt;
    struct site *sites; /* Costliest first, summed over the runs. */
    size_t site_count;
    struct region_cost *regions; /* Costliest first, and of the whole run. */
    size_t region_count;
    const struct built_in_allocator *allocator; /* Most of the cost is in its mappings; or NULL. */

    double setup_seconds;   /* If first touches matter, and were nearly all made by then. */
    struct run_cost steady; /* The telling run after that, without stacks. */

    struct calls calls;
    double outside_faults;
    const char *failure; /* How a run ended, if one did not succeed; or NULL. */

    enum trace_verdict verdict;
    enum trace_hint hint;
    enum next_step step;
    json_t *next;     /* The command for that step, or NULL. */
    json_t *diagnose; /* The command that examines the worst shape, or NULL. */
};

/* For a profile with at least one run. */
struct tracing tracing_of(const struct profile *profile, struct period period);
/* Takes over the command for `calls.worst`, which only the lab can spell. Accepts NULL. */
void tracing_offer_diagnosis(struct tracing *tracing, json_t *command);
void tracing_free(struct tracing *tracing);
/* NULL for TRACE_UNPRICED. */
const char *trace_verdict_name(enum trace_verdict verdict);

enum trace_verdict verdict_on(const struct tracing *tracing, const struct run_cost *cost);

/* site.c, and regions.c */
void sites_find(struct tracing *tracing);
void regions_find(struct tracing *tracing);

/* tracing_write.c: A new result. */
json_t *tracing_result(const struct tracing *tracing);
/* A new record. */
json_t *site_record(const struct site *site);
/* A new array of the columns of a table, as --table names it. */
json_t *tracing_columns(const char *table);

/* view.c: A trace: the verdict, the sites, what to do next, and then the calls and the ranks. */

void view_tracing(const struct tracing *tracing, struct page *page);
/* Of one that is priced: only the verdict, and the sites if they matter. */
void view_finding(const struct tracing *tracing, struct page *page);

/* view_next.c: What to do about the verdict. */

void view_next(const struct tracing *tracing, struct page *page);

/* view_calls.c: The BLAS calls of a trace. */

void view_calls(const struct tracing *tracing, struct page *page);

/* view_tables.c: Its other tables, as people read them. */

/* The one that --table or --columns asks for. */
void view_chosen_table(const struct tracing *tracing, struct page *page);
void view_ranks(const struct tracing *tracing, struct page *page);
void view_regions(struct page *page, bool all);
void view_processes(const struct tracing *tracing, struct page *page, bool all);

/* view_pictures.c: The plot of the sites, the timeline, and the stacks of a flame graph. */

void view_site_plot(const struct tracing *tracing, struct page *page);
void view_timeline(struct page *page);
void view_stacks(const struct tracing *tracing, struct page *page);

/* view_sites.c: The sites that matter, each with its line, its call and its advice. */

void view_sites(const struct tracing *tracing, struct page *page);
/* Two digits, since these are estimates. */
struct brief view_seconds(double seconds);

#endif
