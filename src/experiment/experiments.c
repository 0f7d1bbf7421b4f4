#include "experiment/experiments.h"

const struct experiment *const experiments[] = {
    &experiment_gemm,      &experiment_contend, &experiment_ipi,
    &experiment_gpu,       &experiment_program, &experiment_trace,
    &experiment_inventory, &experiment_stack,   NULL};
