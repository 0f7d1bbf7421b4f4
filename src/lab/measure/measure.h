/*
 * What the experiments share. The *surroundings* of a trial are its CPUs, nodes, variables and
 * preload, and are put in force before any library is loaded. Its *footprint* is checked in the
 * parent, so a case that cannot fit is refused and never started.
 */
#ifndef GEMMFAULT_LAB_MEASURE_MEASURE_H
#define GEMMFAULT_LAB_MEASURE_MEASURE_H

#include "engine/experiment.h"
#include "engine/option.h"
#include "lab/alloc/allocator.h"
#include "output/page.h"

#include <jansson.h>

/* What a case needs, in bytes. */
struct footprint {
    double resident;
    double hugetlb;  /* Beside that, from the pool. */
    double reserved; /* Address space that is mapped but mostly unused. */
};

/* Refuses what would not fit, saying how much it needs. `advice` ends the message. */
bool footprint_fits(const struct footprint *need, const struct trial *trial, const char *advice,
                    struct error *error);

/* For the `env` and `preload` axes. */
bool surroundings_prepare_environment(const json_t *axes, json_t *variables, struct error *error);
/*
 * Applies the `cpus`, `numa` and `mitigate` axes, and makes sure that `preload` took. Threads
 * inherit all of them, so this comes before any library is loaded.
 */
bool surroundings_apply(const json_t *axes, json_t *sample, struct error *error);
/* Refuses a page size that the allocator cannot give. */
bool surroundings_suit_allocator(const json_t *axes, const struct allocator *allocator,
                                 struct error *error);
/* From the axes that shape a pool; those that an experiment lacks are as good as unlimited. */
struct pool_request surroundings_pool_request(const struct trial *trial, size_t bytes);
/* The CPUs that a case or row may use, before any quota. NaN if unknown. */
double surroundings_cpus(const json_t *axes, const json_t *machine);
/* Warns if `threads` outnumber the CPUs or the quota. */
void surroundings_review_threads(const json_t *row, double threads, json_t *result);

/* Axes that mean the same in several experiments. */

enum { THREADS_MOST = 4096 };
#define DIMENSION_MOST 2147483647.0

extern const struct option_spec axis_n, axis_m, axis_k, axis_size, axis_type, axis_beta,
    axis_layout, axis_trans, axis_huge, axis_huge_flag, axis_cpus, axis_mitigate, axis_blas,
    axis_preload, axis_env, axis_lock, axis_spins, axis_callers, axis_hold, axis_cache;

#define SHAPE_AXES                                                                                 \
    &axis_n, &axis_m, &axis_k, &axis_size, &axis_type, &axis_beta, &axis_layout, &axis_trans

/* The metrics that blas_load() sets. */
#define BLAS_METRICS                                                                               \
    {"blas_name", METRIC_FACT}, {"blas_version", METRIC_IDENTITY},                                 \
        {"blas_kernel", METRIC_IDENTITY}, {"blas_threading", METRIC_FACT},                         \
        {"blas_integer_bits", METRIC_FACT},                                                        \
    {                                                                                              \
        "blas_path", METRIC_IDENTITY                                                               \
    }

/* library.c: The BLAS that rows were measured with, in words. */

#define LIBRARY_LABEL "BLAS"

/* From the `blas_` fields of a row. NULL if it has none; the caller frees it. */
char *library_description(const json_t *row);
/* Sets `blas_label` in rows: name, version and threading, and what else tells two apart. */
void library_label(const json_t *rows);
/* An experiment's summary: the libraries that the rows have. */
void library_summarise(const json_t *rows, json_t *facts);

/* The description, as a fact on a page. */
void view_blas(struct page *page, const json_t *row);

#endif
