/* A BLAS of one element, whose dgemm tells which library it is by writing NAME into C. */
double ddot_(const int *n, const double *x, const int *step_x, const double *y, const int *step_y)
{
    return *n > 0 && *step_x && *step_y ? *x * *y : 0;
}

#ifndef NAME
#define NAME 1
#endif

typedef void gemm(const char *, const char *, const int *, const int *, const int *, const double *,
                  const double *, const int *, const double *, const int *, const double *,
                  double *, const int *);

static void write_name(const char *trans_a, const char *trans_b, const int *m, const int *n,
                       const int *k, const double *alpha, const double *a, const int *lda,
                       const double *b, const int *ldb, const double *beta, double *c,
                       const int *ldc)
{
    (void)trans_a, (void)trans_b, (void)m, (void)n, (void)k, (void)alpha, (void)a, (void)lda;
    (void)b, (void)ldb, (void)beta, (void)ldc;
    *c = NAME;
}

#ifdef INDIRECT
static gemm *choose(void)
{
    return write_name;
}
gemm dgemm_ __attribute__((ifunc("choose")));
#else
gemm dgemm_ __attribute__((alias("write_name")));
#endif
