/* The experiments. */
#ifndef GEMMFAULT_EXPERIMENT_EXPERIMENTS_H
#define GEMMFAULT_EXPERIMENT_EXPERIMENTS_H

#include "engine/experiment.h"

extern const struct experiment experiment_gemm, experiment_program, experiment_trace;

#endif
