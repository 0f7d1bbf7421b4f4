/* What trace concludes. It borrows from the plan. Whatever was not measured is NaN. */
#ifndef GEMMFAULT_TRACE_TRACING_H
#define GEMMFAULT_TRACE_TRACING_H

#include "engine/plan.h"

/* Why no call was seen. */
enum silence { CALLS_SEEN, SILENT_UNOBSERVED, SILENT_NOT_LOADED, SILENT_OTHERWISE };

struct tracing {
    const struct plan *plan;
    size_t runs;
    double run_seconds, system_seconds, run_faults;
    double calls, fresh_calls, call_seconds, call_faults;
    double outside_faults;
    bool mostly_resident;   /* Fewer than half of the calls found their output fresh. */
    const char *unobserved; /* Why calls may be missing, or NULL. */
    enum silence silence;
    json_t *diagnose; /* The command that examines the worst shape, or NULL. */
};

struct tracing tracing_of(const struct plan *plan);
void tracing_free(struct tracing *tracing);
/* Adds it to the result of the same plan. */
void tracing_write(const struct tracing *tracing, json_t *result);

#endif
