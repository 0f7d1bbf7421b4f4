#include "experiment/experiments.h"

const struct experiment *const experiments[] = {&experiment_gemm, NULL};
