/*
 * A *tuning* is what tune concludes. The *symptoms* of a traced run select *candidates*, each a
 * *treatment* of variables and wrappers. A *race* runs them against the plain program, and the
 * *leader* again on fresh runs. Only those runs can make it the best, and only if its results are
 * safe and it beats fix there. It borrows from the plan.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_TUNING_H
#define GEMMFAULT_PROGRAM_TUNE_TUNING_H

#include "output/page.h"
#include "program/run/outputs.h"
#include "program/tune/standing.h"

enum tuning_outcome {
    TUNING_STOPPED,       /* A plain run failed. */
    TUNING_NOT_FAULTS,    /* They cost less than the margin. */
    TUNING_NOT_ADDRESSED, /* They cost more, but no candidate is for their kind. */
    TUNING_NO_ROOM,       /* The limits allowed no candidate to run. */
    TUNING_NO_LEADER,     /* None was worth confirming. */
    TUNING_LEADER_FAILED, /* On its fresh runs. */
    TUNING_UNCONFIRMED,
    TUNING_NEEDS_CHECK, /* Whatever seemed to help could have changed the results. */
    TUNING_LIKELY,      /* Too few runs were allowed to confirm the leader. */
    TUNING_BEST,
};

enum { RUNNERS_UP_MOST = 2 };

struct tuning {
    const struct plan *plan;
    enum tuning_outcome outcome;
    const char *reason; /* Why a plain run or the leader failed. */
    struct symptoms symptoms;
    size_t runs;
    struct entrant *ranked; /* The plain case and the candidates that were tried, fastest first. */
    size_t count;
    struct entrant leader, plain; /* On their fresh runs, if those are enough to go by. */
    const char *challenger;       /* The candidate that was set against fix on those, or NULL... */
    struct interval over_fix;     /* ...and how many times faster it was. */
    bool multiplies_memory;
    struct entrant runners_up[RUNNERS_UP_MOST];
    size_t runner_up_count;
    enum assurance assurance;
    struct entrant unverified; /* The fastest of those that need a check, if it is ahead of all. */
};

struct tuning tuning_of(const struct plan *plan);
void tuning_free(struct tuning *tuning);
/* Adds it to the result of the same plan. */
void tuning_write(const struct tuning *tuning, json_t *result);

/* view.c: The candidates of tune, fastest first, and the line to paste. */

void view_tuning(const struct tuning *tuning, struct page *page);

#endif
