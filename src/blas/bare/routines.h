/*
 * A *routine* is one that trace and fix observe, and its *layout* says where its arguments stand.
 * Like all in a folder named bare, this needs libc alone.
 */
#ifndef GEMMFAULT_BLAS_BARE_ROUTINES_H
#define GEMMFAULT_BLAS_BARE_ROUTINES_H

#include <stdint.h>

enum routine_id {
    ROUTINE_gemm,
    ROUTINE_syrk,
    ROUTINE_gemmt,
    ROUTINE_gemm_batch,
    ROUTINE_gemm_batch_strided,
    ROUTINE_COUNT
};

enum batching {
    BATCH_NONE,
    BATCH_STRIDED, /* Products of one shape, as many as `count` says. */
    BATCH_GROUPED, /* `count` groups, whose sizes follow it; every other argument is an array. */
};

enum coverage {
    COVERS_MATRIX,
    COVERS_TRIANGLE, /* C is square, and only the half that `uplo` names is written. */
};

enum { NO_ARGUMENT = UINT8_MAX };

struct routine_layout {
    const char *name; /* Without the letter of its type. */
    enum coverage coverage;
    enum batching batching;
    /*
     * Places in the Fortran form's arguments; the CBLAS form has the storage order before them.
     * Without `trans_b`, B is the transpose of A.
     */
    uint8_t uplo, trans_a, trans_b, rows, columns, k, alpha, lda, ldb, beta, c, ldc;
    uint8_t count; /* Only of a batch. */
};

extern const struct routine_layout routine_layouts[ROUTINE_COUNT];

#endif
