/*
 * The measurement with nothing around it: row-major cgemm into one mapping that holds the inputs
 * and outputs of every call. Prints the milliseconds of a call.
 * Usage: plain_loop K CALLS [huge] [memset] [resident]
 */
#include "../tests/helpers/blas.h"
#include "base/bare/clock.h"
#include "base/bare/random.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 1024, HUGE_PAGE = 2 << 20 };

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

static float *map(size_t floats, bool huge)
{
    char *start = mmap(NULL, floats * sizeof(float) + HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        abort();
    start += -(uintptr_t)start % HUGE_PAGE;
    madvise(start, floats * sizeof(float), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return (float *)start;
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    const int k = (int)strtol(words[1], NULL, 10);
    const size_t calls = strtoul(words[2], NULL, 10);
    const size_t input = 2 * (size_t)N * (size_t)k;
    const size_t output = 2 * (size_t)N * N;
    const bool clears = has_word(words, "memset");
    float *inputs = map(2 * input * calls, has_word(words, "huge"));
    float *outputs = map(output * (calls + 1), has_word(words, "huge"));
    uint64_t seed = 1;
    for (size_t i = 0; i < 2 * input * calls; i++)
        inputs[i] = (float)(2 * random_unit(&seed) - 1);
    const size_t written = has_word(words, "resident") ? output * (calls + 1) : 0;
    for (size_t i = 0; i < written; i++)
        outputs[i] = 0.5F;

    const float one[] = {1, 0};
    const float zero[] = {0, 0};
    for (int warming = 0; warming < 2; warming++)
        cblas_cgemm(ROW, PLAIN, PLAIN, N, N, k, one, inputs, k, inputs + input, N, zero,
                    outputs + output * calls, N);
    const int64_t start = clock_ns();
    for (size_t i = 0; i < calls; i++) {
        const float *a = inputs + 2 * input * i;
        if (clears)
            memset(outputs + output * i, 0, output * sizeof(float));
        cblas_cgemm(ROW, PLAIN, PLAIN, N, N, k, one, a, k, a + input, N, zero, outputs + output * i,
                    N);
    }
    printf("%.9f\n", seconds_since(start) * 1e3 / (double)calls);
    return 0;
}
