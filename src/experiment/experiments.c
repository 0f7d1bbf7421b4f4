#include "experiment/experiments.h"

const struct experiment *const experiments[] = {&experiment_gemm, &experiment_program,
                                                &experiment_trace, NULL};
