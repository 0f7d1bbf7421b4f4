/*
 * A site is the innermost frame of an allocation that is the user's own or, if there is none, the
 * innermost that says something. Sites borrow from the plan.
 */
#ifndef GEMMFAULT_PROGRAM_TRACE_SITE_H
#define GEMMFAULT_PROGRAM_TRACE_SITE_H

#include "program/trace/bill.h"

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

/* A new array, costliest first, summed over the bills. */
struct site *sites_of(const struct bill *bills, size_t bill_count, size_t *count);
void sites_free(struct site *sites, size_t count);

#endif
