/*
 * Seeded calls over shapes, strides, offsets and beta, into partly written memory between guard
 * pages. Fails if a byte outside C changes, and prints a digest of every byte to compare runs by.
 */
#include "../../src/base/bare/random.h"
#include "blas.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t seed = 11;
static uint64_t digest;

static int below(int limit)
{
    return (int)random_below(&seed, (uint64_t)limit);
}

static int try_call(const double *input)
{
    const size_t page = (size_t)getpagesize();
    const int large = below(8) == 0;
    const int lines = 1 + below(large ? 1100 : 150);
    const int symmetric = below(4) == 0;
    const int vector = !symmetric && below(5) == 0;
    const int length = symmetric ? lines : vector ? 1 : 1 + below(large ? 1100 : 700);
    const int ldc = length + (below(2) ? 0 : below(3) ? below(9) : below(2500));
    const size_t extent = ((size_t)(lines - 1) * (size_t)ldc + (size_t)length) * sizeof(double);
    const size_t slack = below(2) ? 0 : 8 * (size_t)below(600);
    const size_t bytes = (extent + slack + page - 1) / page * page;
    unsigned char *guard =
        mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *start = guard + page;
    mprotect(start, bytes, PROT_READ | PROT_WRITE);
    const size_t offset = below(2) ? slack : bytes - extent - slack;
    const size_t written = page * (size_t)below(3);
    for (size_t i = 0; i < bytes; i += page)
        if (i < written || i + written >= bytes)
            memset(start + i, 0x3f, page);

    const double beta = (const double[]){0, 1, 1, -0.5}[below(4)];
    const int k = below(4);
    if (symmetric)
        cblas_dsyrk(COLUMN, UPPER + below(2), PLAIN, lines, k, 1, input, lines, beta,
                    start + offset, ldc);
    else if (vector)
        cblas_dgemv(ROW, PLAIN, lines, k, 1, input, 4, input, 1, beta, start + offset,
                    below(2) ? ldc : -ldc);
    else if (lines < 80 && length < 100)
        cblas_dtrmm(ROW, LEFT, UPPER, PLAIN, UNIT, lines, length, 1, input, lines, start + offset,
                    ldc);
    else if (lines * length < 8192 && lines < 80)
        cblas_dsymm(ROW, LEFT, UPPER, lines, length, 1, input, lines, input, length, beta,
                    start + offset, ldc);
    else if (below(2))
        cblas_dgemm(ROW, PLAIN, TRANSPOSED, lines, length, k, 1, input, 4, input, 4, beta,
                    start + offset, ldc);
    else
        dgemm_("T", "N", &length, &lines, &k, &(double){1}, input, &(int){4}, input, &(int){4},
               &beta, start + offset, &ldc);

    int intact = 1;
    for (size_t i = 0; i < bytes; i += 8) {
        uint64_t word;
        memcpy(&word, start + i, sizeof word);
        const int inside =
            i >= offset && i < offset + extent && (i - offset) / 8 % (size_t)ldc < (size_t)length;
        intact &=
            inside ||
            word == (i < written || i / page * page + written >= bytes ? 0x3f3f3f3f3f3f3f3fU : 0);
        digest = digest * 1099511628211U + word;
    }
    munmap(guard, bytes + 2 * page);
    return intact;
}

int main(void)
{
    static double input[8192];
    for (int i = 0; i < 8192; i++)
        input[i] = random_unit(&seed);
    for (int i = 0; i < 200; i++)
        if (!try_call(input))
            return 1;
    printf("%llx\n", (unsigned long long)digest);
    return 0;
}
