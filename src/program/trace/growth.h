/*
 * A *growth* is what compare concludes from two traces: how the bytes that faulted have changed, in
 * all and at each site. It counts bytes, since prices vary from run to run, and huge pages divide
 * the number of faults by hundreds.
 */
#ifndef GEMMFAULT_PROGRAM_TRACE_GROWTH_H
#define GEMMFAULT_PROGRAM_TRACE_GROWTH_H

#include "program/trace/tracing.h"

/* One of the two may be NULL. */
struct site_pair {
    const struct site *before, *after;
    double bytes_before, bytes_after; /* NaN if it may be among the stacks that were not named. */
    const char *change;               /* new, gone, grown, shrunk, same or unknown. */
};

struct growth {
    const struct tracing *before, *after;
    struct site_pair *pairs; /* Without start-up, and the one that grew most first. */
    size_t pair_count;
    char *doubt; /* Why the two cannot be judged, or NULL. */
};

struct growth growth_of(const struct tracing *before, const struct tracing *after);
void growth_free(struct growth *growth);
/* Whether all the bytes grew by more than both. */
bool growth_exceeds(const struct growth *growth, double percent, double bytes);

/* growth_write.c */

/* A new array of the columns of its table. */
json_t *growth_columns(void);
/* Adds it to a result. */
void growth_write(const struct growth *growth, json_t *result);

/* view_growth.c */
void view_growth(const struct growth *growth, struct page *page);

#endif
