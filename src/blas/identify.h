/* Says which BLAS a loaded library is. */
#ifndef GEMMFAULT_BLAS_IDENTIFY_H
#define GEMMFAULT_BLAS_IDENTIFY_H

#include "blas/blas.h"

/* Sets the `blas_` fields and `threads_used`. What the library does not tell is left unset. */
void blas_identify(const struct blas *blas, json_t *sample);

#endif
