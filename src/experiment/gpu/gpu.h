/* The gpu experiment. */
#ifndef GEMMFAULT_EXPERIMENT_GPU_GPU_H
#define GEMMFAULT_EXPERIMENT_GPU_GPU_H

#include "engine/experiment.h"

extern const struct experiment experiment_gpu;

#endif
