/* Stand-ins for the routines that only MKL and newer libraries have. Each fills its outputs. */
#include <stddef.h>

double cblas_ddot(int n, const double *x, int step_x, const double *y, int step_y)
{
    (void)step_x;
    (void)step_y;
    return n == 1 ? *x * *y : 0;
}

double DDOT(const int *n, const double *x, const int *step_x, const double *y, const int *step_y)
{
    return cblas_ddot(*n, x, *step_x, y, *step_y);
}

static void fill(double *c, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        c[i] = value;
}

// NOLINTBEGIN(misc-unused-parameters)
void DGEMM(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
           const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
           const double *beta, double *c, const int *ldc)
{
    fill(c, (size_t)*ldc * (size_t)*n, *alpha);
}

void cblas_dgemmt(int order, int uplo, int trans_a, int trans_b, int n, int k, double alpha,
                  const double *a, int lda, const double *b, int ldb, double beta, double *c,
                  int ldc)
{
    fill(c, (size_t)ldc * (size_t)n, alpha + beta);
}

/* As OpenBLAS 0.3.23 has it. */
void cblas_zgemmt(int order, int uplo, int trans_a, int trans_b, int m, int n, int k,
                  const double *alpha, const double *a, int lda, const double *b, int ldb,
                  const double *beta, double *c, int ldc)
{
    fill(c, (size_t)ldc, *alpha);
}

void cblas_dgemm_batch(int order, const int *trans_a, const int *trans_b, const int *m,
                       const int *n, const int *k, const double *alpha, const double **a,
                       const int *lda, const double **b, const int *ldb, const double *beta,
                       double **c, const int *ldc, int groups, const int *sizes)
{
    for (int group = 0; group < groups; group++)
        for (int i = 0; i < sizes[group]; i++)
            fill(*c++, (size_t)ldc[group] * (size_t)m[group], alpha[group]);
}

void cblas_dgemm_batch_strided(int order, int trans_a, int trans_b, int m, int n, int k,
                               double alpha, const double *a, int lda, int stride_a,
                               const double *b, int ldb, int stride_b, double beta, double *c,
                               int ldc, int stride_c, int count)
{
    fill(c, (size_t)stride_c * (size_t)count, alpha + beta);
}
// NOLINTEND(misc-unused-parameters)

void dsyr2k_(void)
{
}

#ifdef CONFIGURATION
const char *openblas_get_config(void)
{
    return CONFIGURATION;
}
#endif
