/*
 * Prints the milliseconds of one dgemm, as an unmodified program makes it.
 * Usage: client fresh|resident N K CALLS
 */
#include "../tests/helpers/blas.h"
#include "base/bare/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words)
{
    if (count != 5)
        return 2;
    const int fresh = strcmp(words[1], "fresh") == 0;
    const int n = (int)strtol(words[2], NULL, 10);
    const int k = (int)strtol(words[3], NULL, 10);
    const long calls = strtol(words[4], NULL, 10);
    const size_t elements = (size_t)n * (size_t)n;
    double *a = malloc((size_t)n * (size_t)k * sizeof *a);
    double *c = calloc(elements, sizeof *c);
    double **kept = calloc((size_t)calls, sizeof *kept);
    if (!a || !c || !kept)
        abort();
    for (int i = 0; i < n * k; i++)
        a[i] = 1.0 / (1 + i % 7);
    /* As much is touched and freed first, against cold host memory. */
    char *volatile primer = fresh ? malloc(elements * sizeof *c * (size_t)calls) : NULL;
    if (primer)
        memset(primer, 1, elements * sizeof *c * (size_t)calls);
    free(primer);
    cblas_dgemm(ROW, PLAIN, PLAIN, n, n, k, 1, a, k, a, n, 1, c, n);

    /* Outputs are kept, so that calloc has none to recycle. */
    const int64_t start = clock_ns();
    for (long i = 0; i < calls; i++)
        cblas_dgemm(ROW, PLAIN, PLAIN, n, n, k, 1, a, k, a, n, 1,
                    fresh ? kept[i] = calloc(elements, sizeof *c) : c, n);
    printf("%.9f\n", seconds_since(start) * 1e3 / (double)calls);
    for (long i = 0; fresh && i < calls; i++)
        free(kept[i]);
    free(kept);
    free(c);
    free(a);
    return 0;
}
