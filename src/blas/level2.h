/* Two routines so small that OpenBLAS spends much of each call in its own allocator. */
#ifndef GEMMFAULT_BLAS_LEVEL2_H
#define GEMMFAULT_BLAS_LEVEL2_H

#include "blas/blas.h"

enum level2_routine { LEVEL2_DSYMV, LEVEL2_DTRSV };
enum { LEVEL2_MOST = 20 };

struct level2 {
    enum level2_routine which;
    routine call;
    bool fortran;
    int64_t n;
    double matrix[LEVEL2_MOST * LEVEL2_MOST], given[LEVEL2_MOST], result[LEVEL2_MOST];
};

bool level2_prepare(struct level2 *problem, const struct blas *blas, enum level2_routine which,
                    uint64_t seed, struct error *error);
void level2_call(struct level2 *problem);
bool level2_check(const struct level2 *problem, struct error *error);

#endif
