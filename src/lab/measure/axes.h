/* Axes that mean the same in several experiments. */
#ifndef GEMMFAULT_LAB_MEASURE_AXES_H
#define GEMMFAULT_LAB_MEASURE_AXES_H

#include "engine/option.h"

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

#endif
