/* What a trace records of each shape. Its cases are observed in a user's program, never run. */
#include "experiment/experiments.h"

#define SEEN(label)                                                                                \
    &(const struct option_spec)                                                                    \
    {                                                                                              \
        .name = label, .kind = OPTION_TEXT                                                         \
    }
static const struct option_spec *const axes[] = {
    SEEN("routine"), SEEN("n"),      SEEN("m"),     SEEN("k"),   SEEN("type"),
    SEEN("beta"),    SEEN("layout"), SEEN("trans"), SEEN("pad"), SEEN("offset"),
    SEEN("threads"), SEEN("huge"),   SEEN("blas"),  NULL,
};

static const struct metric metrics[] = {
    {"total_seconds", METRIC_NUMBER},   {"calls", METRIC_NUMBER},
    {"fresh_calls", METRIC_NUMBER},     {"total_faults", METRIC_NUMBER},
    {"ambiguous_calls", METRIC_NUMBER}, {"huge_samples", METRIC_NUMBER},
    {"huge_share", METRIC_NUMBER},      {NULL, METRIC_NUMBER},
};

const struct experiment experiment_trace = {
    .name = "trace", .axes = axes, .metrics = metrics, .main_label = "seconds in these calls"};
