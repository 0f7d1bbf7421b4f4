/* The contend experiment: what an allocator's locks cost concurrent callers. */
#include "lab/contend/contend.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "lab/measure/measure.h"
#include "sys/team.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* OpenBLAS's table has twice its most threads, and never fewer than this. */
enum { LIBRARY_TABLE_LEAST = 50 };
#define TABLE_CAUTION                                                                              \
    "%zu of the library's buffers will be in use at once; past its table, of %s, OpenBLAS can "    \
    "leak memory and crash"

static const struct allocator *allocator_of(const json_t *axes, const struct work *work)
{
    if (record_is(axes, "alloc", "auto"))
        return work->uses_pool ? &allocator_slots : &allocator_library;
    return allocator_find(record_text(axes, "alloc"));
}

static size_t buffers_each(const json_t *axes)
{
    return record_count(axes, "hold") + record_count(axes, "keep");
}

/* The most that one process has of the library's buffers at once. */
static size_t library_buffers(const json_t *axes)
{
    const struct work *work = work_find(record_text(axes, "work"));
    const size_t callers = record_is(axes, "isolate", "yes") ? 1 : record_count(axes, "callers");
    if (!work)
        return 0;
    size_t each = work->uses_blas ? 1 : 0;
    if (work->uses_pool && allocator_of(axes, work) == &allocator_library)
        each += buffers_each(axes);
    return callers * each;
}

static double buffer_bytes(const json_t *axes)
{
    const struct shape shape = shape_of(axes);
    return fmax(record_real(axes, "bytes"),
                record_is(axes, "work", "gemm") ? shape_output_extent(&shape) : 0);
}

static bool check(const struct trial *trial, double *memory_bytes, struct error *error)
{
    const json_t *axes = trial->axes;
    const struct work *work = work_find(record_text(axes, "work"));
    const struct allocator *allocator = work ? allocator_of(axes, work) : NULL;
    if (!allocator)
        return MISUSE(error, "this gemmfault does not know the case's --work or --alloc");
    if (allocator->traits & ALLOCATOR_ONE_CALLER)
        return MISUSE(error, "--alloc %s serves one caller, in run and sweep", allocator->name);
    if (!work->uses_pool && allocator != &allocator_library)
        return MISUSE(error,
                      "--work %s uses the library's own allocator, so --alloc %s has no part in it",
                      work->name, allocator->name);
    if (!surroundings_suit_allocator(axes, allocator, error))
        return false;
    const struct shape shape = shape_of(axes);
    const double callers = record_real(axes, "callers");
    const struct paging paging = paging_of(axes, trial->machine, buffer_bytes(axes));
    const double buffers = work->uses_pool ? callers * (double)buffers_each(axes) *
                                                 (buffer_bytes(axes) + (double)paging.unit)
                                           : 0;
    const bool written = work->uses_pool && (work->uses_blas || allocator == &allocator_calloc);
    const double inputs = written ? callers * 2 * shape_input_bytes(&shape) : 0;
    const size_t from_library = library_buffers(axes);
    const struct footprint need = {
        .resident = 0x1p24 + callers * 0x1p17 + inputs +
                    (written && paging.huge != HUGE_POOL ? buffers : 0),
        .hugetlb = paging.huge == HUGE_POOL ? buffers : 0,
        .reserved = callers * TEAM_STACK_BYTES + 2 * buffers +
                    (from_library ? blas_address_space(from_library) : 0),
    };
    *memory_bytes = need.resident + need.hugetlb;
    return footprint_fits(&need, trial, "try fewer --callers or smaller buffers", error);
}

static bool load_library(const struct trial *trial, struct work_state *place, json_t *sample,
                         struct error *error)
{
    const size_t buffers = library_buffers(trial->axes);
    if (!buffers)
        return true;
    if (!blas_check_room(blas_address_space(buffers), error) ||
        !blas_load(&place->blas, record_text(trial->axes, "blas"), place->shape.type, 1, sample,
                   error))
        return false;
    const routine get_config = openblas_routine(place->blas.library, "get_config");
    const char *most =
        get_config ? strstr(((const char *(*)(void))get_config)(), "MAX_THREADS=") : NULL;
    if (get_config)
        record_set_real(
            sample, "blas_table",
            fmax(LIBRARY_TABLE_LEAST, most ? 2 * strtod(most + strlen("MAX_THREADS="), NULL) : 0));
    return true;
}

static bool run(const struct trial *trial, json_t *sample, struct error *error)
{
    const json_t *axes = trial->axes;
    const struct work *work = work_find(record_text(axes, "work"));
    const struct allocator *allocator = allocator_of(axes, work);
    struct work_state place = {.shape = shape_of(axes),
                               .hold = record_count(axes, "hold"),
                               .keep = record_count(axes, "keep")};
    if (!surroundings_apply(axes, sample, error) || !load_library(trial, &place, sample, error))
        return false;
    struct pool_request request = surroundings_pool_request(trial, (size_t)buffer_bytes(axes));
    request.library = place.blas.library;
    if (work->uses_pool && !(place.pool = pool_open(allocator, &request, error)))
        return false;
    const struct callers callers = {
        .count = record_count(axes, "callers"),
        .warm_up_calls = 1,
        .seconds = trial->settings.seconds,
        .as_processes = record_is(axes, "isolate", "yes"),
        .lock_timed = request.locking.timed && allocator->traits & ALLOCATOR_LOCKS,
        .work = work->loop,
        .context = &place,
    };
    record_set_text(sample, "alloc_used", allocator->name);
    record_set_real(sample, "syscall_spins", lock_syscall_in_spins());
    const bool ran = callers_run(&callers, sample, error);
    if (work->uses_blas)
        record_give(sample, "verified", json_true());
    if (place.pool && allocator->count_up && !callers.as_processes)
        allocator->count_up(place.pool, sample);
    pool_close(place.pool);
    return ran;
}

static char *caution(const json_t *axes)
{
    return library_buffers(axes) > LIBRARY_TABLE_LEAST
               ? text_format(TABLE_CAUTION, library_buffers(axes),
                             "twice its most threads and at least 50")
               : NULL;
}

static void review(json_t *row, json_t *result)
{
    if (record_has(row, "blas_table") && library_buffers(row) > record_count(row, "blas_table"))
        warn(result, WARNING_LIBRARY_TABLE, row, TABLE_CAUTION, library_buffers(row),
             text_number(record_real(row, "blas_table")).text);
    surroundings_review_threads(row, record_real(row, "callers"), result);
}

static void conclude(const struct settings *settings, json_t *result)
{
    (void)settings;
    const json_t *rows = record_get(result, "rows");
    double *costs = heap_array(json_array_size(rows), sizeof *costs);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (record_has(json_array_get(rows, i), "syscall_spins"))
            costs[count++] = record_real(json_array_get(rows, i), "syscall_spins");
    if (count)
        table_note(result,
                   "The rates of single callers are in calls a second too. A system call costs "
                   "about %s spins here.",
                   text_number(median(costs, count)).text);
    free(costs);
}

static const char *concurrent_allocator_name(size_t index)
{
    size_t concurrent = 0;
    for (size_t i = 0; allocator_name(i); i++)
        if (!(allocator_find(allocator_name(i))->traits & ALLOCATOR_ONE_CALLER) &&
            concurrent++ == index)
            return allocator_name(i);
    return NULL;
}

static const struct option_spec work = {.name = "work",
                                        .kind = OPTION_WORD,
                                        .word_at = work_name,
                                        .fallback = "none",
                                        .help = "what a call does"};
static const struct option_spec alloc = {.name = "alloc",
                                         .value_name = "ALLOCATOR",
                                         .kind = OPTION_WORD,
                                         .words = "auto",
                                         .word_at = concurrent_allocator_name,
                                         .fallback = "auto",
                                         .help =
                                             "the allocator; auto is slots, or the library's own"};
static const struct option_spec bytes = {
    .name = "bytes",
    .kind = OPTION_SIZE,
    .least = 1,
    .most = BYTES_MOST,
    .fallback = "4096",
    .help = "of a buffer; a GEMM's output takes more if it needs to"};
static const struct option_spec keep = {.name = "keep",
                                        .kind = OPTION_INTEGER,
                                        .most = 1024,
                                        .fallback = "0",
                                        .help =
                                            "long-lived buffers that each caller has throughout"};
static const struct option_spec slots = {.name = "slots",
                                         .kind = OPTION_INTEGER,
                                         .least = 1,
                                         .most = 1e6,
                                         .fallback = "512",
                                         .help = "the size of a slot table"};
static const struct option_spec isolate = {.name = "isolate",
                                           .value_name = "WHETHER",
                                           .kind = OPTION_WORD,
                                           .words = "no yes",
                                           .fallback = "no",
                                           .help = "callers are processes, which share no lock"};

static const struct option_spec *const axes[] = {
    &work,          &alloc,     &axis_lock,    &axis_spins,     &axis_callers,
    &bytes,         &axis_hold, &keep,         &slots,          &axis_cache,
    &isolate,       SHAPE_AXES, &axis_huge,    &axis_huge_flag, &axis_cpus,
    &axis_mitigate, &axis_blas, &axis_preload, &axis_env,       NULL,
};

static const struct metric metrics[] = {
    CALLER_METRICS,
    {"real_allocs", METRIC_NUMBER},
    {"real_frees", METRIC_NUMBER},
    {"hits", METRIC_NUMBER},
    {"wasted_bytes", METRIC_NUMBER},
    {"overflow_areas", METRIC_NUMBER},
    {"syscall_spins", METRIC_NUMBER},
    {"verified", METRIC_FLAG},
    {"alloc_used", METRIC_FACT},
    {"blas_table", METRIC_FACT},
    {"threads_used", METRIC_IDENTITY},
    BLAS_METRICS,
    {"malloc_path", METRIC_IDENTITY},
    {"speculation", METRIC_FACT},
    {NULL, METRIC_NUMBER},
};

const struct experiment experiment_contend = {
    .name = "contend",
    .axes = axes,
    .metrics = metrics,
    .main_label = "calls a second, over all callers",
    .higher_is_better = true,
    .shown = "caller_mean caller_sd caller_min caller_max switches_per_s lock_wait_share "
             "real_allocs peak_rss_mib",
    .check = check,
    .caution = caution,
    .prepare_environment = surroundings_prepare_environment,
    .run = run,
    .review = review,
    .conclude = conclude,
    .summarise = library_summarise,
};
