/* Runs the C of a piece of advice, from advice.inc, in a loop. It is also compiled as C++. */
#if __has_include("advice.inc")
#include "advice.inc"
#else
#include <stdlib.h>
#define output_new(bytes) calloc(1, bytes)
#define output_free(c, bytes) free(c)
#endif

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#ifdef __cplusplus
extern "C"
#endif
    void
    cblas_dgemm(int order, int trans_a, int trans_b, int m, int n, int k, double alpha,
                const double *a, int lda, const double *b, int ldb, double beta, double *c,
                int ldc);

enum { WARM_UP = 2, ROUNDS = 12, LENGTH_MOST = 8192 };

static struct rusage usage(void)
{
    struct rusage now;
    getrusage(RUSAGE_SELF, &now);
    return now;
}

#ifdef REUSE
static struct output kept;
#define output_new(bytes) output_reserve(&kept, bytes)
#define output_free(c, bytes) (void)(c)
#endif

int main(int count, char **words)
{
    static double a[LENGTH_MOST];
    static double b[LENGTH_MOST];
    if (count != 5)
        return 2;
    const int n = (int)strtol(words[1], NULL, 10);
    const int m = (int)strtol(words[2], NULL, 10);
    const int ldc = (int)strtol(words[3], NULL, 10);
    const size_t bytes = sizeof(double) * (size_t)n * (size_t)ldc;
    struct rusage start = usage();
    long product_faults = 0;
    int correct = output_new((size_t)-1 / 2 + 1) == NULL;
    for (int round = -WARM_UP; round < ROUNDS; round++) {
        if (round == 0)
            start = usage();
        for (int i = 0; i < LENGTH_MOST; i++)
            a[i] = b[i] = i + round;
        double *c = (double *)output_new(bytes);
        const long prepared = usage().ru_minflt;
        cblas_dgemm(101, 111, 111, n, m, 1, 1, a, 1, b, m, strtod(words[4], NULL), c, ldc);
        product_faults = usage().ru_minflt - prepared;
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
                correct &= c[(long)i * ldc + j] == a[i] * b[j];
        output_free(c, bytes);
    }
#ifdef REUSE
    output_release(&kept);
#endif
    printf("{\"correct\": %s, \"faults\": %ld, \"product_faults\": %ld, \"growth_kib\": %ld}\n",
           correct ? "true" : "false", (usage().ru_minflt - start.ru_minflt) / ROUNDS,
           product_faults, usage().ru_maxrss - start.ru_maxrss);
    return 0;
}
