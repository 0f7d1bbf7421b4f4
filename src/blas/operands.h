/*
 * Inputs for a product, and a check of its result that uses no BLAS: C times a random vector
 * must equal A times (B times that vector), which costs a pass over each matrix.
 */
#ifndef GEMMFAULT_BLAS_OPERANDS_H
#define GEMMFAULT_BLAS_OPERANDS_H

#include "base/error.h"
#include "blas/shape.h"

struct operands {
    void *a, *b;
    double *weights;  /* The random vector: one for each line of C. */
    double *expected; /* The weighted sum of the lines of op(A) op(B). */
};

/* What a resident output holds before the call, in every real and imaginary part. */
#define OUTPUT_FILLER 0.5

/* Room for A and B, each on a cache line of its own. */
size_t operands_bytes(const struct shape *shape);
/* Fills `memory`, which stays the caller's, with varied values. */
struct operands operands_make(const struct shape *shape, void *memory, uint64_t seed);
void operands_free(struct operands *operands);

void output_fill(const struct shape *shape, void *c);
/* `before` is what every part of C held before the call: 0 or OUTPUT_FILLER. */
bool output_check(const struct shape *shape, const struct operands *operands, const void *c,
                  double before, struct error *error);

#endif
