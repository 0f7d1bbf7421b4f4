/* The ipi experiment: what interrupting the other CPUs of a process costs. */
#include "lab/ipi/ipi.h"

#include "base/record.h"
#include "lab/measure/measure.h"
#include "sys/team.h"

static bool check(const struct trial *trial, double *memory_bytes, struct error *error)
{
    if (!ipi_method_find(record_text(trial->axes, "method")))
        return MISUSE(error, "this gemmfault does not know the case's --method");
    const double threads = record_real(trial->axes, "busy") + record_real(trial->axes, "sleeping");
    const struct footprint need = {.resident = 0x1p23 + threads * 0x1p16,
                                   .reserved = threads * TEAM_STACK_BYTES};
    *memory_bytes = need.resident;
    return footprint_fits(&need, trial, "try fewer threads", error);
}

static void review(json_t *row, json_t *result)
{
    surroundings_review_threads(row, record_real(row, "busy") + 1, result);
}

#define THREAD_COUNT .kind = OPTION_INTEGER, .most = THREADS_MOST
static const struct option_spec method = {.name = "method",
                                          .kind = OPTION_WORD,
                                          .word_at = ipi_method_name,
                                          .help = "the operation; by default each"};
static const struct option_spec busy = {
    .name = "busy",
    THREAD_COUNT,
    .help = "other threads that spin; by default from 0 up to the other CPUs, or 7"};
static const struct option_spec sleeping = {
    .name = "sleeping", THREAD_COUNT, .fallback = "0", .help = "other threads that sleep"};
static const struct option_spec threshold = {
    .name = "threshold",
    THREAD_COUNT,
    .fallback = "2",
    .help = "busy threads up to which adaptive sends single interrupts"};
static const struct option_spec *const axes[] = {&method,    &busy,          &sleeping, &threshold,
                                                 &axis_cpus, &axis_mitigate, NULL};

static const struct metric metrics[] = {
    {"us", METRIC_NUMBER},
    {"ipis", METRIC_NUMBER},
    {"tlb_ipis", METRIC_NUMBER},
    {"us_per_busy", METRIC_DERIVED},
    {"answers", METRIC_NUMBER},
    {"operations", METRIC_NUMBER},
    {"own_cpus", METRIC_FLAG},
    {"bystander_slowdown", METRIC_INTERVAL},
    {"unrelated_slowdown", METRIC_INTERVAL},
    {"speculation", METRIC_FACT},
    {NULL, METRIC_NUMBER},
};

const struct experiment experiment_ipi = {
    .name = "ipi",
    .axes = axes,
    .metrics = metrics,
    .main_label = "microseconds an operation",
    .shown = "ipis us_per_busy bystander_slowdown unrelated_slowdown",
    .check = check,
    .run = ipi_run,
    .review = review,
    .conclude = ipi_conclude,
};
