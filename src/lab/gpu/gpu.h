/* The gpu experiment. */
#ifndef GEMMFAULT_LAB_GPU_GPU_H
#define GEMMFAULT_LAB_GPU_GPU_H

#include "engine/experiment.h"

extern const struct experiment experiment_gpu;

#endif
