#include "lab/gemm/case.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "lab/measure/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WINDOW_DEFAULT (WINDOW_DEFAULT_MIB * 0x1p20)
/* Inputs get this share of the window's size, so that they leave the cache as the outputs do. */
#define INPUT_SHARE 0.125
#define INPUT_SETS_MOST 1024

struct gemm_case gemm_case_of(const struct trial *trial)
{
    const json_t *axes = trial->axes;
    struct gemm_case item = {
        .shape = shape_of(axes),
        .offset = record_count(axes, "offset"),
        .allocator = allocator_find(record_text(axes, "alloc")),
        .prefault = prefault_find(record_text(axes, "prefault")),
        .writer = record_is(axes, "writer", "shared") ? WRITER_SHARED
                  : record_is(axes, "writer", "own")  ? WRITER_OWN
                                                      : WRITER_BLAS,
        .reps = trial->settings.reps,
    };
    item.resident = record_is(axes, "start", "resident") ||
                    (item.allocator && item.allocator->traits & ALLOCATOR_RESIDENT);
    item.output_bytes = (double)item.offset + shape_output_extent(&item.shape);
    item.paging = paging_of(axes, trial->machine, item.output_bytes);
    item.slot_bytes = ceil(item.output_bytes / (double)item.paging.unit) * (double)item.paging.unit;
    if (item.reps && isinf(trial->settings.memory)) {
        item.window = item.input_sets = item.reps;
        return item;
    }
    const double most = item.reps ? (double)item.reps : (double)INFINITY;
    const double bytes = isinf(trial->settings.memory) ? WINDOW_DEFAULT : trial->settings.memory;
    const double inputs = shape_input_bytes(&item.shape);
    item.window = (size_t)fmin(most, fmax(1, bytes / item.slot_bytes));
    const double sets =
        fmin((double)item.window, fmin(INPUT_SETS_MOST, bytes * INPUT_SHARE / inputs));
    item.input_sets = (size_t)fmin(most, fmax(sets, inputs > fmax(bytes, WINDOW_DEFAULT) ? 1 : 2));
    return item;
}

size_t gemm_threads_asked(const json_t *axes, const json_t *machine)
{
    return record_is(axes, "threads", "max") ? (size_t)fmax(1, surroundings_cpus(axes, machine))
                                             : record_count(axes, "threads");
}

size_t gemm_threads_expected(const struct trial *trial)
{
    const size_t asked = gemm_threads_asked(trial->axes, trial->machine);
    if (asked)
        return asked;
    const char *variable =
        getenv(getenv("OPENBLAS_NUM_THREADS") ? "OPENBLAS_NUM_THREADS" : "OMP_NUM_THREADS");
    const double count = variable ? strtod(variable, NULL) : 0;
    return (size_t)fmax(
        1, fmin(count >= 1 ? count : THREADS_MOST, surroundings_cpus(trial->axes, trial->machine)));
}

static bool is_meaningful(const struct gemm_case *item, const json_t *axes, struct error *error)
{
    if (!item->allocator || !item->prefault ||
        !record_is(axes, "routine", routine_layouts[item->shape.routine].name))
        return MISUSE(error,
                      "this gemmfault does not know the case's --alloc, --prefault or --routine");
    const size_t part = shape_is_single(&item->shape) ? sizeof(float) : sizeof(double);
    if (item->offset % part)
        return MISUSE(error,
                      "--offset %zu would misalign the elements; type %c takes a multiple of %zu",
                      item->offset, item->shape.type, part);
    if ((double)(shape_c(&item->shape).length + item->shape.pad) > DIMENSION_MOST)
        return MISUSE(error, "--pad makes the leading dimension larger than %.0f", DIMENSION_MOST);

    if (item->writer != WRITER_BLAS && item->shape.beta != 0)
        return MISUSE(error, "--writer %s only writes, so it takes no --beta",
                      record_text(axes, "writer"));
    return surroundings_suit_allocator(axes, item->allocator, error);
}

bool gemm_check(const struct trial *trial, double *memory_bytes, struct error *error)
{
    const struct gemm_case item = gemm_case_of(trial);
    if (!is_meaningful(&item, trial->axes, error))
        return false;
    const struct shape *shape = &item.shape;
    const double threads = (double)gemm_threads_expected(trial);
    const double sets = (double)item.input_sets;
    /* One output is the warm-up's. An allocator may hold a spare beside the one in use. */
    const double outputs = 1 + (item.allocator->renew                     ? (double)item.window
                                : item.allocator->traits & ALLOCATOR_MAPS ? 1
                                                                          : 2);
    const double data = outputs * item.slot_bytes +
                        sets * (shape_input_bytes(shape) + 2 * CACHE_SPAN) +
                        (double)item.paging.unit;
    const double checking = 16 * ((sets + 1) * (double)(shape->n + shape->m) + (double)shape->k);
    const double packing = threads * fmin(0x1p25, shape_input_bytes(shape) + 0x1p20);
    const bool pooled = item.paging.huge == HUGE_POOL;
    const struct footprint need = {
        .resident = (pooled ? 0 : data) + checking + packing + 0x1p24,
        .hugetlb = pooled ? data : 0,
        .reserved = blas_address_space((size_t)threads),
    };
    *memory_bytes = need.resident + need.hugetlb;
    return footprint_fits(&need, trial,
                          item.window > 1 ? "try a smaller --memory or shape, or fewer threads"
                                          : "try a smaller shape, or fewer threads",
                          error);
}
