/*
 * The shape of one product, C = op(A) op(B) + beta C. C has n rows and m columns. Every routine is
 * told as the gemm that it amounts to, except that A may stand on the right.
 */
#ifndef GEMMFAULT_BLAS_SHAPE_H
#define GEMMFAULT_BLAS_SHAPE_H

#include "blas/bare/routines.h"
#include "sys/bare/region.h"

#include <jansson.h>
#include <stdint.h>

struct shape {
    enum routine_id routine;
    bool right, lower; /* The side of A, and the triangle, where the routine takes them. */
    char type;         /* s, d, c or z */
    bool row_major;
    char trans_a, trans_b; /* N, T or C */
    size_t n, m, k;
    size_t pad; /* Extra elements in C's leading dimension. */
    double beta;
};

/* A matrix as it lies in memory: `lines` rows or columns of `length` elements. */
struct storage {
    size_t lines, length;
};

/* The routines that a shape can have; NULL past the last. */
const char *shape_routine_name(size_t index);
/* From a case's axes. What the routine leaves no choice in is as the routine has it. */
struct shape shape_of(const json_t *axes);
/* Gives such axes the values that shape_of() takes for them. */
void shape_complete_axes(json_t *axes);
bool shape_takes(const struct shape *shape, enum argument argument);
/* Whether k can be chosen apart from the size of C. */
bool shape_has_own_k(const struct shape *shape);
/* Whether B is only A's transpose. */
bool shape_has_one_input(const struct shape *shape);
bool shape_is_complex(const struct shape *shape);
bool shape_is_single(const struct shape *shape);
size_t shape_element_bytes(const struct shape *shape);
struct storage shape_a(const struct shape *shape);
struct storage shape_b(const struct shape *shape);
struct storage shape_c(const struct shape *shape);
struct region shape_output(const struct shape *shape, void *c);
double shape_flops(const struct shape *shape);
/* Doubles, since a shape that has not been checked yet can overflow any integer. */
double shape_output_extent(const struct shape *shape);
double shape_input_bytes(const struct shape *shape);

#endif
