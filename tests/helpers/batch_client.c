/* Calls each routine of batch_blas.c into fresh memory, and prints the last element it wrote. */
#include <stdio.h>
#include <sys/mman.h>

void DGEMM(const char *, const char *, const int *, const int *, const int *, const double *,
           const double *, const int *, const double *, const int *, const double *, double *,
           const int *);
void cblas_dgemmt(int, int, int, int, int, int, double, const double *, int, const double *, int,
                  double, double *, int);
void cblas_zgemmt(int, int, int, int, int, int, int, const double *, const double *, int,
                  const double *, int, const double *, double *, int);
void cblas_dgemm_batch(int, const int *, const int *, const int *, const int *, const int *,
                       const double *, const double **, const int *, const double **, const int *,
                       const double *, double **, const int *, int, const int *);
void cblas_dgemm_batch_strided(int, int, int, int, int, int, double, const double *, int, int,
                               const double *, int, int, double, double *, int, int, int);
void dsyr2k_(void);

enum { N = 256, SQUARE = N * N, ROW_MAJOR = 101, NO_TRANS = 111, UPPER = 121 };

static double *fresh(size_t squares)
{
    const size_t bytes = squares * SQUARE * sizeof(double);
    double *c = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(c, bytes, MADV_NOHUGEPAGE);
    return c;
}

int main(int count, char **words)
{
    (void)words;
    static const int n[] = {N, N};
    static const int k[] = {2, 2};
    static const int trans[] = {NO_TRANS, NO_TRANS};
    static const double alpha[] = {3, 4};
    static const double beta[] = {0, 0};
    double *c = fresh(1);
    if (count > 1) {
        cblas_zgemmt(ROW_MAJOR, UPPER, NO_TRANS, NO_TRANS, N, N, 2, alpha, c, 2, c, N, beta, c, N);
        return printf("%g %g\n", c[N - 1], c[N]) < 0;
    }
    DGEMM("N", "N", n, n, k, alpha, c, n, c, k, beta, c, n);
    printf("%g ", c[SQUARE - 1]);
    c = fresh(1);
    cblas_dgemmt(ROW_MAJOR, UPPER, NO_TRANS, NO_TRANS, N, 2, 5, c, 2, c, N, 1, c, N);
    printf("%g ", c[SQUARE - 1]);
    double *outputs[] = {fresh(1), fresh(1), fresh(1)};
    cblas_dgemm_batch(ROW_MAJOR, trans, trans, n, n, k, alpha, NULL, k, NULL, n, beta, outputs, n,
                      2, (const int[]){2, 1});
    cblas_dgemm_batch(ROW_MAJOR, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                      NULL, NULL, 0, NULL);
    printf("%g ", outputs[2][SQUARE - 1]);
    c = fresh(4);
    cblas_dgemm_batch_strided(ROW_MAJOR, NO_TRANS, NO_TRANS, N, N, 2, 7, c, 2, 0, c, N, 0, 2, c, N,
                              SQUARE, 4);
    printf("%g\n", c[4 * SQUARE - 1]);
    dsyr2k_();
    return 0;
}
