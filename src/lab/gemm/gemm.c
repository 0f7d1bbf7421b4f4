/* The gemm experiment: its axes, its metrics, and what it warns of. */
#include "lab/gemm/gemm.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "lab/gemm/case.h"
#include "lab/measure/measure.h"
#include "sys/nodes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool tidy_node(char *text)
{
    const size_t lead = strlen("node:");
    if (strncasecmp(text, "node:", lead) != 0 || !text[lead] ||
        text[lead + strspn(text + lead, "0123456789")])
        return false;
    const unsigned long node = strtoul(text + lead, NULL, 10);
    snprintf(text, strlen(text) + 1, "node:%lu", node);
    return node < NODES_MOST;
}

/* The letters of the BLAS's own arguments. */
static const char *side_for(const char *text)
{
    return strcasecmp(text, "L") == 0 ? "left" : strcasecmp(text, "R") == 0 ? "right" : NULL;
}

static const char *triangle_for(const char *text)
{
    return strcasecmp(text, "U") == 0 ? "upper" : strcasecmp(text, "L") == 0 ? "lower" : NULL;
}

static const struct option_spec routine_axis = {.name = "routine",
                                                .kind = OPTION_WORD,
                                                .word_at = shape_routine_name,
                                                .settles_others = true,
                                                .fallback = "gemm",
                                                .help = "the BLAS routine, without its type"};
static const struct option_spec square = {.name = "square",
                                          .value_name = "SIDE",
                                          .kind = OPTION_WORD,
                                          .words = "left right",
                                          .word_for = side_for,
                                          .help = "where the square A of symm and trmm stands"};
static const struct option_spec uplo = {.name = "uplo",
                                        .value_name = "TRIANGLE",
                                        .kind = OPTION_WORD,
                                        .words = "upper lower",
                                        .word_for = triangle_for,
                                        .help = "the triangle of syrk's C, or of a square A"};
static const struct option_spec pad = {.name = "pad",
                                       .kind = OPTION_INTEGER,
                                       .most = DIMENSION_MOST,
                                       .fallback = "0",
                                       .help = "extra elements in C's leading dimension"};
static const struct option_spec offset = {.name = "offset",
                                          .kind = OPTION_SIZE,
                                          .most = 0x1p30,
                                          .fallback = "0",
                                          .help = "bytes from the allocation's start to C"};
static const struct option_spec threads = {.name = "threads",
                                           .resolved_as = "threads_used",
                                           .letter = 't',
                                           .kind = OPTION_INTEGER,
                                           .least = 1,
                                           .most = THREADS_MOST,
                                           .words = "auto max",
                                           .fallback = "auto",
                                           .help = "BLAS threads"};
static const struct option_spec prefault = {.name = "prefault",
                                            .value_name = "METHOD",
                                            .is_baseline = true,
                                            .kind = OPTION_WORD,
                                            .word_at = prefault_name,
                                            .fallback = "none",
                                            .help = "how C is made resident before each call"};
static const struct option_spec memset_flag = {
    .name = "M", .letter = 'M', .sets = &prefault, .sets_to = "memset"};
static const struct option_spec start = {.name = "start",
                                         .value_name = "STATE",
                                         .kind = OPTION_WORD,
                                         .words = "fresh resident",
                                         .fallback = "fresh",
                                         .help = "C's state when the timing starts"};
static const struct option_spec resident_flag = {
    .name = "F", .letter = 'F', .sets = &start, .sets_to = "resident"};
static const struct option_spec prime = {.name = "prime",
                                         .value_name = "WHETHER",
                                         .kind = OPTION_WORD,
                                         .words = "yes no",
                                         .fallback = "yes",
                                         .help = "touch and free as much memory first"};
static const struct option_spec idle = {.name = "idle",
                                        .value_name = "SECONDS",
                                        .kind = OPTION_SECONDS,
                                        .most = 60,
                                        .fallback = "0",
                                        .help =
                                            "seconds to wait first, for host memory to go cold"};
static const struct option_spec alloc = {.name = "alloc",
                                         .value_name = "ALLOCATOR",
                                         .kind = OPTION_WORD,
                                         .word_at = allocator_name,
                                         .fallback = "arena",
                                         .help = "where C comes from"};
static const struct option_spec numa = {.name = "numa",
                                        .value_name = "POLICY",
                                        .kind = OPTION_TEXT,
                                        .words = "default local interleave",
                                        .fallback = "default",
                                        .tidy = tidy_node,
                                        .form = "node:N",
                                        .help = "NUMA policy"};
static const struct option_spec writer = {.name = "writer",
                                          .kind = OPTION_WORD,
                                          .words = "blas shared own",
                                          .fallback = "blas",
                                          .help =
                                              "the BLAS, or plain threads on shared or own pages"};

static const struct option_spec *const axes[] = {
    SHAPE_AXES, &pad,          &offset,     &threads,       &axis_huge,    &axis_huge_flag,
    &prefault,  &memset_flag,  &start,      &resident_flag, &prime,        &idle,
    &alloc,     &axis_lock,    &axis_spins, &numa,          &axis_cpus,    &axis_mitigate,
    &axis_blas, &axis_preload, &axis_env,   &writer,        &routine_axis, &square,
    &uplo,      NULL,
};

static const struct metric metrics[] = {
    {"ms", METRIC_NUMBER},
    {"alloc_ms", METRIC_NUMBER},
    {"prefault_ms", METRIC_NUMBER},
    {"gemm_ms", METRIC_NUMBER},
    {"free_ms", METRIC_NUMBER},
    {"user_ms", METRIC_NUMBER},
    {"system_ms", METRIC_NUMBER},
    {"faults", METRIC_NUMBER},
    {"pages", METRIC_NUMBER},
    {"huge_share", METRIC_NUMBER},
    {"tlb_ipis", METRIC_NUMBER},
    {"compaction_stalls", METRIC_NUMBER},
    {"nodes", METRIC_FACT},
    {"remote_share", METRIC_NUMBER},
    {"gflops", METRIC_DERIVED},
    {"output_gbps", METRIC_DERIVED},
    {"reps", METRIC_NUMBER},
    {"seconds", METRIC_NUMBER},
    {"peak_rss_mib", METRIC_NUMBER},
    {"verified", METRIC_FLAG},
    {"checked_calls", METRIC_NUMBER},
    {"bimodal_calls", METRIC_NUMBER},
    {"threads_used", METRIC_IDENTITY},
    BLAS_METRICS,
    {"blas_label", METRIC_DERIVED},
    {"malloc_path", METRIC_IDENTITY},
    {"speculation", METRIC_FACT},
    {NULL, METRIC_NUMBER},
};

void gemm_like_numpy(json_t *case_axes, const json_t *given)
{
    if (!record_get(given, "type"))
        record_set_text(case_axes, "type", "d");
    if (!record_get(given, "alloc"))
        record_set_text(case_axes, "alloc", "malloc");
    const struct shape shape = shape_of(case_axes);
    if (!record_get(given, "huge"))
        record_set_text(case_axes, "huge",
                        shape_output_extent(&shape) >= NUMPY_HUGE_BYTES ? "yes" : "system");
}

const char *gemm_huge_shortfall(const json_t *row, const json_t *machine)
{
    const double share = record_real(row, "huge_share");
    if (!record_is(row, "huge", "yes") || isnan(share))
        return NULL;
    /* An unaligned block cannot have huge pages at its ends, and that is no failure. */
    const struct allocator *allocator = allocator_find(record_text(row, "alloc"));
    const bool aligned =
        allocator && (allocator->traits & ALLOCATOR_MAPS || allocator == &allocator_aligned);
    const struct shape shape = shape_of(row);
    const double units = shape_output_extent(&shape) / record_real(machine, "thp_bytes");
    const double possible = aligned ? 1 : fmax(0, floor(units) - 1) / units;
    if (share > 0 && share >= 0.8 * possible)
        return NULL;
    if (record_is(row, "alloc", "shm"))
        return "shared memory takes huge pages only as the huge= option of its mount allows";
    if (record_is(machine, "thp_enabled", "never"))
        return "the THP mode is never";
    if (record_has(machine, "thp_process") && !record_flag(machine, "thp_process"))
        return "a parent process switched THP off with PR_SET_THP_DISABLE";
    if (possible == 0)
        return "the output is too small to hold an aligned huge page";
    if (shape.beta != 0 && record_is(row, "prefault", "none") && record_is(row, "start", "fresh") &&
        record_real(row, "faults") > record_real(row, "pages") / 2 && share < 0.05)
        return "C is read first, and kernels from about 5.8 to 6.12 then split the huge zero page; "
               "prefault as well";
    if (!aligned && record_real(row, "faults") < 1)
        return "malloc handed back memory that was already resident in small pages";
    return "the kernel had no free huge page; memory may be fragmented";
}

static void review(json_t *row, json_t *result)
{
    const json_t *machine = record_get(result, "machine");
    const struct shape shape = shape_of(row);
    const double nanoseconds = record_real(row, "ms") * 1e6;
    if (record_is(row, "writer", "blas"))
        record_set_real(row, "gflops", shape_flops(&shape) / nanoseconds);
    record_set_real(row, "output_gbps",
                    (double)shape.n * (double)shape.m * (double)shape_element_bytes(&shape) /
                        nanoseconds);

    const char *shortfall = gemm_huge_shortfall(row, machine);
    if (shortfall)
        warn(result, WARNING_NO_HUGE_PAGES, row,
             "huge pages were asked for and cover %.0f%% of C: %s",
             100 * record_real(row, "huge_share"), shortfall);
    const double used = record_real(row, "threads_used");
    surroundings_review_threads(row, used, result);
    if (record_is(row, "threads", "max") && used < surroundings_cpus(row, machine))
        warn(result, WARNING_THREADS_CAPPED, row,
             "--threads max asked for %.0f, and the BLAS runs %.0f",
             surroundings_cpus(row, machine), used);
    if (record_real(row, "bimodal_calls") >= 0.5)
        warn(result, WARNING_BIMODAL, row,
             "calls fall in a fast and a slow group, and ms is their mean; cold host memory or "
             "another load can cause that");
    if (shape.beta != 0 && record_is(row, "prefault", "memset"))
        warn(result, WARNING_CONTENTS_DESTROYED, row,
             "memset clears C, which a call with beta %g needs; it is no cure for a real program",
             shape.beta);
}

/* The cores of the smaller machine in OpenBLAS issue 3197. */
enum { PUBLISHED_CORES = 6 };

/* Why a row with huge pages and a memset cannot show the published gain, or NULL if it can. */
static char *obstacle_to_published(const json_t *row, const json_t *machine)
{
    const double running =
        fmin(record_real(row, "threads_used"),
             fmin(surroundings_cpus(row, machine), record_real(machine, "cpu_quota")));
    if (gemm_huge_shortfall(row, machine) && record_real(row, "huge_share") < 0.5)
        return text_format("C got no huge pages, because %s", gemm_huge_shortfall(row, machine));
    if (!(running < PUBLISHED_CORES))
        return NULL;
    return running < 2 ? text_copy("only one thread runs at a time, so none can meet another")
                       : text_format("only %.0f threads run at once, so a page is cleared at most "
                                     "%.0f times",
                                     floor(running), floor(running));
}

static void conclude(const struct settings *settings, json_t *result)
{
    (void)settings;
    const json_t *rows = record_get(result, "rows");
    library_label(rows);
    const json_t *widest = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (row_is_ok(row) && record_is(row, "huge", "yes") &&
            record_is(row, "prefault", "memset") && !record_has(row, "role") &&
            !(record_real(row, "threads_used") <= record_real(widest, "threads_used")))
            widest = row;
    }
    char *obstacle = widest ? obstacle_to_published(widest, record_get(result, "machine")) : NULL;
    if (obstacle)
        table_note(
            result,
            "In OpenBLAS issue 3197, a memset made such a call 3.4 times faster with 12 threads "
            "on 6 cores. Threads that meet in a fresh huge page each clear one, and the "
            "memset spares that. So large a gain cannot show here: %s.",
            obstacle);
    free(obstacle);
}

const struct experiment experiment_gemm = {
    .name = "gemm",
    .axes = axes,
    .metrics = metrics,
    .main_label = "milliseconds a call",
    .shown = "faults",
    .phases = "alloc_ms prefault_ms gemm_ms free_ms",
    .titled = "n m k type",
    .complete = shape_complete_axes,
    .check = gemm_check,
    .prepare_environment = surroundings_prepare_environment,
    .run = gemm_run,
    .review = review,
    .conclude = conclude,
    .summarise = library_summarise,
};
