/* The experiments. */
#ifndef GEMMFAULT_EXPERIMENT_EXPERIMENTS_H
#define GEMMFAULT_EXPERIMENT_EXPERIMENTS_H

#include "engine/experiment.h"

extern const struct experiment experiment_gemm, experiment_contend, experiment_ipi, experiment_gpu,
    experiment_program, experiment_trace, experiment_inventory, experiment_stack;
/* Ends with NULL. */
extern const struct experiment *const experiments[];

#endif
