/* Concurrent callers that work for a fixed time: warming up, counted, and then stopped. */
#ifndef GEMMFAULT_LAB_MEASURE_CALLERS_H
#define GEMMFAULT_LAB_MEASURE_CALLERS_H

#include "base/error.h"
#include "base/heap.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdint.h>

enum stage { STAGE_WARMING, STAGE_COUNTED, STAGE_STOPPED };

struct caller_counts {
    int64_t calls, waited_ns, switches;
};

struct caller {
    _Alignas(CACHE_SPAN) _Atomic uint64_t calls;
    const atomic_int *current_stage;
    enum stage stage;
    size_t index;
    struct caller_counts at_start, counted; /* Of the counted stage. */
    atomic_bool ended;
    bool failed;
    struct error error;
};

void caller_enter_stage(struct caller *caller, enum stage stage);

/* Asked before each call; false when it is time to stop. */
static inline bool caller_continues(struct caller *caller)
{
    const enum stage stage =
        (enum stage)atomic_load_explicit(caller->current_stage, memory_order_relaxed);
    if (stage != caller->stage)
        caller_enter_stage(caller, stage);
    atomic_store_explicit(&caller->calls,
                          atomic_load_explicit(&caller->calls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    return stage != STAGE_STOPPED;
}

struct callers {
    size_t count;
    uint64_t warm_up_calls; /* That each finishes before any is counted. */
    double seconds;         /* Lengthened if it holds too few calls. */
    bool as_processes;      /* Forked, so that they share no lock. */
    bool lock_timed;
    /* Loops while caller_continues(). Returns false with the reason in caller->error. */
    bool (*work)(void *context, struct caller *caller);
    void *context;
};

/* The metrics that callers_run() sets. */
#define CALLER_METRICS                                                                             \
    {"calls_per_s", METRIC_NUMBER}, {"caller_mean", METRIC_NUMBER}, {"caller_sd", METRIC_NUMBER},  \
        {"caller_min", METRIC_NUMBER}, {"caller_max", METRIC_NUMBER},                              \
        {"switches_per_s", METRIC_NUMBER}, {"lock_wait_share", METRIC_NUMBER},                     \
        {"peak_rss_mib", METRIC_NUMBER},                                                           \
    {                                                                                              \
        "seconds", METRIC_NUMBER                                                                   \
    }

bool callers_run(const struct callers *callers, json_t *sample, struct error *error);

#endif
