/* The course that every measuring command takes: a plan, its trials, and the result. */
#ifndef GEMMFAULT_CMD_MEASURE_H
#define GEMMFAULT_CMD_MEASURE_H

#include "cmd/destination.h"
#include "engine/product.h"
#include "engine/schedule.h"

/* What a command does unless told otherwise. */
struct effort {
    size_t rounds;
    double time_limit; /* For further rounds; 0 if there are none. */
};

/* What cases are like where the command line is silent. Either may be NULL. */
struct presets {
    json_t *lists;
    case_filler *fill;
};

/* A new plan with no cases, for this machine and these options. */
struct plan *measure_new_plan(const struct invocation *call, const struct experiment *experiment,
                              struct effort effort);
/* Adds the product of the lists on the command line and the presets, which it takes over. */
bool measure_add_cases(const struct invocation *call, struct plan *plan, struct presets presets,
                       struct error *error);

/* Runs trials, starting from a schedule with the plan's rounds, limit, file and progress. */
typedef bool conductor(struct plan *plan, struct schedule schedule, struct error *error);
/*
 * Measures, delivers, frees the plan, and returns the exit status. `saved` is the file of a plan
 * that is resumed, which it closes. That and `conduct` may be NULL.
 */
int measure(const struct invocation *call, struct plan *plan, struct saved *saved,
            conductor *conduct);
/* Opens the destination, and the file of --save if there is one and `*saved` is still NULL. */
bool measure_open(const struct invocation *call, struct plan *plan, FILE *standard,
                  struct destination *to, struct saved **saved, struct error *error);
/* Concludes and lays out as the command does that made the plan. */
void measure_present(const struct plan *plan, struct page *page);
/* The same, and delivers the page. */
int measure_deliver(struct destination *to, struct plan *plan);
/* A new array of the columns of a plan's rows. */
json_t *measure_columns(const struct plan *plan);

#endif
