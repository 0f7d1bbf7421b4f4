/* What a trace records of each shape. Its cases are observed in a user's program, never run. */
#include "base/record.h"
#include "engine/warning.h"
#include "experiment/experiments.h"

#define SEEN(label)                                                                                \
    &(const struct option_spec)                                                                    \
    {                                                                                              \
        .name = label, .kind = OPTION_TEXT                                                         \
    }
static const struct option_spec *const axes[] = {
    SEEN("routine"), SEEN("n"),      SEEN("m"),     SEEN("k"),     SEEN("type"),
    SEEN("beta"),    SEEN("layout"), SEEN("trans"), SEEN("pad"),   SEEN("offset"),
    SEEN("threads"), SEEN("huge"),   SEEN("blas"),  SEEN("batch"), NULL,
};

static const struct metric metrics[] = {
    {"total_seconds", METRIC_NUMBER},   {"calls", METRIC_NUMBER},
    {"fresh_calls", METRIC_NUMBER},     {"total_faults", METRIC_NUMBER},
    {"ambiguous_calls", METRIC_NUMBER}, {"huge_samples", METRIC_NUMBER},
    {"huge_share", METRIC_NUMBER},      {NULL, METRIC_NUMBER},
};

static void review(json_t *row, json_t *result)
{
    if (record_real(row, "ambiguous_calls") > 0)
        warn(result, WARNING_CONCURRENT_CALLS, row,
             "calls ran at the same time in one process and counted each other's faults, so "
             "total_faults is ambiguous and may be too high");
    if (record_is(row, "routine", "other"))
        warn(result, WARNING_SHAPES_OVERFLOW, row,
             "there were too many shapes to keep apart; the rest are summed under 'other'");
    else if (!record_has(row, "n"))
        warn(result, WARNING_UNKNOWN_WIDTH, row,
             "the width of the integers of %s could not be established, so its calls are timed "
             "but their shapes are not read",
             record_text(row, "blas"));
}

const struct experiment experiment_trace = {.name = "trace",
                                            .axes = axes,
                                            .metrics = metrics,
                                            .main_label = "seconds in these calls",
                                            .review = review};
