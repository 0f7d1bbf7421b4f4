/* A Fortran-only dgemm with a prefix and 64-bit integers, which misbehaves as FAKE_BLAS says. */
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static int64_t constructed_ns;

#ifdef OWN_CLOCK
/* It spares each trial the watching of threads. */
int openblas_get_num_threads(void)
{
    return 1;
}

/* Preloaded, it makes times exact: 40 ns a multiplication, and 30 ms for a call with many faults.
 */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    (void)clock_id;
    constructed_ns += 1000;
    *tp = (struct timespec){constructed_ns / 1000000000, constructed_ns % 1000000000};
    return 0;
}
#endif

double scipy_ddot_64_(const int64_t *n, const double *x, const int64_t *step_x, const double *y,
                      const int64_t *step_y)
{
    double sum = 0;
    for (int64_t i = 0; i < *n; i++)
        sum += x[i * *step_x] * y[i * *step_y];
    return sum;
}

static int mode_is(const char *mode)
{
    const char *chosen = getenv("FAKE_BLAS");
    return chosen && strcmp(chosen, mode) == 0;
}

static long faults_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

void scipy_dgemm_64_(const char *trans_a, const char *trans_b, const int64_t *m, const int64_t *n,
                     const int64_t *k, const double *alpha, const double *a, const int64_t *lda,
                     const double *b, const int64_t *ldb, const double *beta, double *c,
                     const int64_t *ldc)
{
    if (*k == 7 && mode_is("crash"))
        raise(SIGSEGV);
    if (mode_is("idle"))
        return;
    const long faults = faults_so_far();
    const double keep = mode_is("no-beta") ? 0 : *beta;
    for (int64_t j = 0; j < *n; j++) {
        for (int64_t i = 0; i < *m; i++) {
            double sum = 0;
            for (int64_t l = 0; l < *k; l++)
                sum += (*trans_a == 'N' ? a[i + l * *lda] : a[l + i * *lda]) *
                       (*trans_b == 'N' ? b[l + j * *ldb] : b[j + l * *ldb]);
            c[i + j * *ldc] = *alpha * sum + (keep != 0 ? keep * c[i + j * *ldc] : 0);
        }
    }
    constructed_ns += 40 * *m * *n * *k + (faults_so_far() > faults + 20 ? 30000000 : 0);
    if (mode_is("one-element"))
        c[*m / 2 + (*n - 1) * *ldc] += 1e-6;
    if (mode_is("nan"))
        c[0] = NAN;
}
