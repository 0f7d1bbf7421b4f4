/*
 * A plain loop of row-major products, each into a new output, with a piece of advice pasted in from
 * advice.inc if there is one. Prints the milliseconds of a call.
 * Usage: pasted s|d|c|z N M K BETA mmap|malloc [huge]
 */
#if __has_include("advice.inc")
#include "advice.inc"
#define ADVISED 1
#else
#define ADVISED 0
#endif

#include "../src/base/bare/clock.h"
#include "../src/base/bare/random.h"
#include "../tests/helpers/blas.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, PAGE = 4096 };

#ifdef REUSE
static struct output kept;
#define output_new(bytes) output_reserve(&kept, bytes)
#define output_free(c, bytes) (void)(c)
#elif !ADVISED
static bool maps, huge, zeroed;
static char *mapping;

static void *output_new(size_t bytes)
{
    char *c = NULL;
    if (maps) {
        mapping = mmap(NULL, bytes + 2 * (size_t)HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        c = mapping + -(uintptr_t)mapping % HUGE_PAGE;
    } else {
        c = zeroed ? calloc(1, bytes) : malloc(bytes);
    }
    if (huge)
        madvise(c + -(uintptr_t)c % PAGE, maps ? bytes + HUGE_PAGE : bytes - PAGE, MADV_HUGEPAGE);
    return c;
}

static void output_free(void *c, size_t bytes)
{
    if (maps)
        munmap(mapping, bytes + 2 * (size_t)HUGE_PAGE);
    else
        free(c);
}
#endif

static void multiply(char type, int n, int m, int k, const void *a, const void *b, double beta,
                     void *c)
{
    const float singles[] = {1, 0, (float)beta, 0};
    const double doubles[] = {1, 0, beta, 0};
    if (type == 's')
        cblas_sgemm(ROW, PLAIN, PLAIN, n, m, k, 1, a, k, b, m, singles[2], c, m);
    else if (type == 'd')
        cblas_dgemm(ROW, PLAIN, PLAIN, n, m, k, 1, a, k, b, m, beta, c, m);
    else if (type == 'c')
        cblas_cgemm(ROW, PLAIN, PLAIN, n, m, k, singles, a, k, b, m, singles + 2, c, m);
    else
        cblas_zgemm(ROW, PLAIN, PLAIN, n, m, k, doubles, a, k, b, m, doubles + 2, c, m);
}

int main(int count, char **words)
{
    if (count < 7)
        return 2;
    const char type = *words[1];
    const int n = (int)strtol(words[2], NULL, 10);
    const int m = (int)strtol(words[3], NULL, 10);
    const int k = (int)strtol(words[4], NULL, 10);
    const double beta = strtod(words[5], NULL);
#if !ADVISED
    maps = strcmp(words[6], "mmap") == 0;
    huge = count > 7;
    zeroed = beta != 0;
#endif
    const size_t element = type == 's' ? 4 : type == 'z' ? 16 : 8;
    const size_t bytes = (size_t)n * (size_t)m * element;
    const size_t parts = 2 * (size_t)(n + m) * (size_t)k;
    double *inputs = malloc(parts * sizeof *inputs);
    uint64_t seed = 1;
    for (size_t i = 0; inputs && i < parts; i++) {
        if (type == 's' || type == 'c')
            ((float *)inputs)[i] = (float)random_unit(&seed);
        else
            inputs[i] = random_unit(&seed);
    }
    int64_t start = 0;
    int call = -4;
    for (; inputs && (call < 5 || seconds_since(start) < 0.1); call++) {
        start = call == 0 ? clock_ns() : start;
        void *c = output_new(bytes);
        multiply(type, n, m, k, inputs, (char *)inputs + (size_t)n * (size_t)k * element, beta, c);
        output_free(c, bytes);
    }
    printf("%.9f\n", seconds_since(start) * 1e3 / call);
    free(inputs);
    return 0;
}
