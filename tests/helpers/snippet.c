/* Runs the C of a remedy, from snippet.inc, and multiplies into its output. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

void cblas_dgemm(int order, int trans_a, int trans_b, int m, int n, int k, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c,
                 int ldc);

static long faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static double *new_output(void)
{
#if __has_include("snippet.inc")
#include "snippet.inc"
    return (double *)c;
#else
    abort();
#endif
}

int main(int count, char **words)
{
    static double a[8192];
    static double b[8192];
    if (count != 5)
        return 2;
    const int n = (int)strtol(words[1], NULL, 10);
    const int m = (int)strtol(words[2], NULL, 10);
    const int ldc = (int)strtol(words[3], NULL, 10);
    for (int i = 0; i < 8192; i++)
        a[i] = b[i] = i + 1;
    long start = 0;
    long prepared = 0;
    double *c = NULL;
    /* The first round warms the library up, and its output is kept, so the second is fresh. */
    for (int round = 0; round < 2; round++) {
        start = faults();
        c = new_output();
        prepared = faults();
        cblas_dgemm(101, 111, 111, n, m, 1, 1, a, 1, b, m, strtod(words[4], NULL), c, ldc);
    }
    const long end = faults();
    int correct = 1;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            correct &= c[(long)i * ldc + j] == a[i] * b[j];
    printf("{\"correct\": %s, \"faults\": %ld, \"product_faults\": %ld}\n",
           correct ? "true" : "false", end - start, end - prepared);
    return 0;
}
