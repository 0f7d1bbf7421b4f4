/*
 * OpenBLAS's complex routines under Fortran names alone. With MISTAKEN set, each takes the other
 * triangle, and gemv leaves out the last column.
 */
#include <dlfcn.h>
#include <stdlib.h>

typedef const void *word;
typedef void routine(word, word, word, word, word, word, word, word, word, word, word, word, word);

static routine *real(const char *name)
{
    const union {
        void *object;
        routine *function;
    } found = {dlsym(dlopen("libopenblas.so.0", RTLD_NOW), name)};
    return found.function;
}

static const char *triangle(const char *uplo)
{
    return (*uplo == 'U') == !getenv("MISTAKEN") ? "U" : "L";
}

/* It spares each trial the watching of threads. */
int openblas_get_num_threads(void)
{
    return 1;
}

/* From this the hooks learn that integers have 32 bits. */
double ddot_(const int *n, const double *x, word step_x, const double *y, word step_y)
{
    (void)step_x;
    (void)step_y;
    return *n == 1 ? *x * *y : 0;
}

void zgemm_(word trans_a, word trans_b, word n, word m, word k, word alpha, word a, word lda,
            word b, word ldb, word beta, word c, word ldc)
{
    real("zgemm_")(trans_a, trans_b, n, m, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void zsyrk_(word uplo, word trans, word n, word k, word alpha, word a, word lda, word beta, word c,
            word ldc)
{
    real("zsyrk_")(triangle(uplo), trans, n, k, alpha, a, lda, beta, c, ldc, NULL, NULL, NULL);
}

void zsymm_(word side, word uplo, word n, word m, word alpha, word a, word lda, word b, word ldb,
            word beta, word c, word ldc)
{
    real("zsymm_")(side, triangle(uplo), n, m, alpha, a, lda, b, ldb, beta, c, ldc, NULL);
}

void ztrmm_(word side, word uplo, word trans, word diag, word n, word m, word alpha, word a,
            word lda, word c, word ldc)
{
    real("ztrmm_")(side, triangle(uplo), trans, diag, n, m, alpha, a, lda, c, ldc, NULL, NULL);
}

void zgemv_(word trans, word n, const int *m, word alpha, word a, word lda, word x, word step_x,
            word beta, word y, word step_y)
{
    const int columns = *m - (getenv("MISTAKEN") != NULL);
    real("zgemv_")(trans, n, &columns, alpha, a, lda, x, step_x, beta, y, step_y, NULL, NULL);
}
