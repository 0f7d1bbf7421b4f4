/* The BLAS routines that the test clients call, with 32-bit integers. */
#ifndef GEMMFAULT_TESTS_HELPERS_BLAS_H
#define GEMMFAULT_TESTS_HELPERS_BLAS_H

enum {
    ROW = 101,
    COLUMN = 102,
    PLAIN = 111,
    TRANSPOSED = 112,
    UPPER = 121,
    UNIT = 132,
    LEFT = 141
};

#define DECLARE(t, scalar)                                                                         \
    void cblas_##t##gemm(int order, int trans_a, int trans_b, int m, int n, int k, scalar alpha,   \
                         const void *a, int lda, const void *b, int ldb, scalar beta, void *c,     \
                         int ldc);                                                                 \
    void cblas_##t##syrk(int order, int uplo, int trans, int n, int k, scalar alpha,               \
                         const void *a, int lda, scalar beta, void *c, int ldc);                   \
    void t##gemm_(const char *trans_a, const char *trans_b, const int *m, const int *n,            \
                  const int *k, const void *alpha, const void *a, const int *lda, const void *b,   \
                  const int *ldb, const void *beta, void *c, const int *ldc);                      \
    void t##syrk_(const char *uplo, const char *trans, const int *n, const int *k,                 \
                  const void *alpha, const void *a, const int *lda, const void *beta, void *c,     \
                  const int *ldc);

DECLARE(s, float)
DECLARE(d, double)
DECLARE(c, const void *)
DECLARE(z, const void *)

void cblas_dsymm(int order, int side, int uplo, int m, int n, double alpha, const void *a, int lda,
                 const void *b, int ldb, double beta, void *c, int ldc);
void cblas_dtrmm(int order, int side, int uplo, int trans, int diag, int m, int n, double alpha,
                 const void *a, int lda, void *c, int ldc);
void cblas_dgemv(int order, int trans, int m, int n, double alpha, const void *a, int lda,
                 const void *x, int step_x, double beta, void *y, int step_y);

#endif
