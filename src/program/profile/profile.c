/* The columns of a profile. Its cases are observed in a user's program, and never run. */
#include "program/profile/profile.h"

#include "base/record.h"
#include "engine/warning.h"

#define SEEN(label)                                                                                \
    &(const struct option_spec)                                                                    \
    {                                                                                              \
        .name = label, .kind = OPTION_TEXT                                                         \
    }
static const struct option_spec *const axes[] = {
    SEEN("routine"), SEEN("n"),      SEEN("m"),     SEEN("k"),     SEEN("type"),
    SEEN("beta"),    SEEN("layout"), SEEN("trans"), SEEN("pad"),   SEEN("offset"),
    SEEN("threads"), SEEN("huge"),   SEEN("blas"),  SEEN("batch"), SEEN("square"),
    SEEN("uplo"),    NULL,
};

static const struct metric metrics[] = {
    {"total_seconds", METRIC_NUMBER},   {"calls", METRIC_NUMBER},
    {"fresh_calls", METRIC_NUMBER},     {"total_faults", METRIC_NUMBER},
    {"ambiguous_calls", METRIC_NUMBER}, {"huge_samples", METRIC_NUMBER},
    {"huge_share", METRIC_NUMBER},      {"caller", METRIC_DERIVED},
    {"output_site", METRIC_DERIVED},    {NULL, METRIC_NUMBER},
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

static const struct option_spec *const inventory_axes[] = {SEEN("rank"), SEEN("host"), NULL};
static const struct metric inventory_metrics[] = {
    {"small_seconds_per_gib", METRIC_NUMBER},
    {"huge_seconds_per_gib", METRIC_NUMBER},
    {"read_first_seconds_per_gib", METRIC_NUMBER},
    {"yield_seconds", METRIC_NUMBER},
    {"startup_faults", METRIC_NUMBER},
    {"process_concurrency", METRIC_NUMBER},
    {"observers", METRIC_NUMBER},
    {"abstainers", METRIC_NUMBER},
    {"sampled", METRIC_FLAG},
    {"reused_bytes", METRIC_NUMBER}, /* Only in saved traces. */
    {"in_workers", METRIC_FLAG},
    {"unseen_routines", METRIC_FACT},
    {"unresolved", METRIC_FACT},
    {NULL, METRIC_NUMBER},
};

const struct experiment experiment_inventory = {.name = "inventory",
                                                .axes = inventory_axes,
                                                .metrics = inventory_metrics,
                                                .main_label = "seconds to fault a GiB",
                                                .is_detail = true};

static const struct option_spec *const stack_axes[] = {SEEN("frames"), SEEN("kind"),
                                                       SEEN("row_ids"), NULL};
static const struct metric stack_metrics[] = {
    {"faulted_bytes", METRIC_NUMBER},    {"refaulted_bytes", METRIC_NUMBER},
    {"curable_bytes", METRIC_NUMBER},    {"pending_bytes", METRIC_NUMBER},
    {"blocks", METRIC_NUMBER},           {"bytes_min", METRIC_NUMBER},
    {"bytes_max", METRIC_NUMBER},        {"huge_share", METRIC_NUMBER},
    {"faulting_threads", METRIC_NUMBER}, {"faults_per_page", METRIC_NUMBER},
    {"import_faults", METRIC_NUMBER},    {NULL, METRIC_NUMBER},
};

const struct experiment experiment_stack = {.name = "stack",
                                            .axes = stack_axes,
                                            .metrics = stack_metrics,
                                            .main_label = "bytes faulted",
                                            .is_detail = true};
