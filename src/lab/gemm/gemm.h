/* What the commands know of the gemm experiment beyond its descriptor. */
#ifndef GEMMFAULT_LAB_GEMM_GEMM_H
#define GEMMFAULT_LAB_GEMM_GEMM_H

#include "engine/experiment.h"

#include <jansson.h>

extern const struct experiment experiment_gemm;

/* From this size NumPy asks for huge pages for an array. */
#define NUMPY_HUGE_BYTES 0x1p22

/* Sets the axes to what NumPy does, except those that are keys of `given`. */
void gemm_like_numpy(json_t *axes, const json_t *given);
/* Why a row that asked for huge pages got too few, or NULL if it got them. Static text. */
const char *gemm_huge_shortfall(const json_t *row, const json_t *machine);

#endif
