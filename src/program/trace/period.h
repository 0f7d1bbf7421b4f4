/* A *period* is the part of a run that a conclusion is about. */
#ifndef GEMMFAULT_PROGRAM_TRACE_PERIOD_H
#define GEMMFAULT_PROGRAM_TRACE_PERIOD_H

#include "program/profile/profile.h"

#include <math.h>

struct period {
    double from, to;
    const char *region; /* One of the profile's texts, in place of those two; or NULL. */
};

#define WHOLE_RUN ((struct period){0, INFINITY, NULL})

/* What a run's counts grew by, taken to be even between ticks, and its memory at the end. */
struct tick period_counts(const struct traced_run *run, struct period period);
/* A new array with the sum of each sample's bursts. Each is divided as the kernel's faults were. */
struct burst *period_bursts(const struct traced_run *run, struct period period);
/* Of the faults of the whole run. */
double period_share(const struct traced_run *run, struct period period);
/* False for a run of format 1. */
bool run_is_timed(const struct traced_run *run);
/* The time by which that share of its first touches had been made. */
double run_touched_by(const struct traced_run *run, double share);

#define TIMELINE_COLUMNS                                                                           \
    "from_seconds to_seconds busy_seconds faults major_faults faulted_bytes refaulted_bytes "      \
    "resident_bytes"
/* A new array of records for equal parts of a period, summed over the runs. */
json_t *timeline_of(const struct profile *profile, struct period period);

#endif
