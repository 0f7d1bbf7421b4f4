/* Calls GEMM through CBLAS, or through the Fortran form where a library has only that. */
#include "blas/blas.h"

#define CBLAS_GEMM(scalar)                                                                         \
    void (*)(int, int, int, int64_t, int64_t, int64_t, scalar, const void *, int64_t,              \
             const void *, int64_t, scalar, void *, int64_t)

typedef void fortran_gemm(const char *, const char *, const int64_t *, const int64_t *,
                          const int64_t *, const void *, const void *, const int64_t *,
                          const void *, const int64_t *, const void *, void *, const int64_t *,
                          size_t, size_t);

static int cblas_trans(char trans)
{
    return CBLAS_NO_TRANS + (trans == 'N' ? 0 : trans == 'T' ? 1 : 2);
}

void blas_gemm(const struct blas *blas, const struct shape *shape, const void *a, const void *b,
               void *c)
{
    const int64_t n = (int64_t)shape->n;
    const int64_t m = (int64_t)shape->m;
    const int64_t k = (int64_t)shape->k;
    const int64_t lda = (int64_t)shape_a(shape).length;
    const int64_t ldb = (int64_t)shape_b(shape).length;
    const int64_t ldc = (int64_t)(shape_c(shape).length + shape->pad);
    const float singles[] = {1, 0, (float)shape->beta, 0};
    const double doubles[] = {1, 0, shape->beta, 0};
    const void *alpha = shape_is_single(shape) ? (const void *)singles : doubles;
    const void *beta = shape_is_single(shape) ? (const void *)(singles + 2) : doubles + 2;

    if (blas->spelling->fortran) {
        fortran_gemm *gemm = (fortran_gemm *)blas->gemm;
        if (shape->row_major) /* A row-major C is the column-major product of B and A. */
            gemm(&shape->trans_b, &shape->trans_a, &m, &n, &k, alpha, b, &ldb, a, &lda, beta, c,
                 &ldc, 1, 1);
        else
            gemm(&shape->trans_a, &shape->trans_b, &n, &m, &k, alpha, a, &lda, b, &ldb, beta, c,
                 &ldc, 1, 1);
        return;
    }
    const int order = shape->row_major ? CBLAS_ROW_MAJOR : CBLAS_COLUMN_MAJOR;
    const int ta = cblas_trans(shape->trans_a);
    const int tb = cblas_trans(shape->trans_b);
    if (shape->type == 's')
        ((CBLAS_GEMM(float))blas->gemm)(order, ta, tb, n, m, k, 1, a, lda, b, ldb, singles[2], c,
                                        ldc);
    else if (shape->type == 'd')
        ((CBLAS_GEMM(double))blas->gemm)(order, ta, tb, n, m, k, 1, a, lda, b, ldb, doubles[2], c,
                                         ldc);
    else
        ((CBLAS_GEMM(const void *))blas->gemm)(order, ta, tb, n, m, k, alpha, a, lda, b, ldb, beta,
                                               c, ldc);
}
