/* A program that knows nothing of gemmfault. Its argument names what it does. */
#include "blas.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 512, K = 4, BYTES = N * N * 16 };
static double doubles[8192];
static float floats[8192];
static uint64_t digest;

static void *fresh(size_t bytes, int flags)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

static void *next_output(void)
{
    static unsigned char *last;
    for (size_t i = 0; last && i < BYTES; i++)
        digest = digest * 31 + last[i];
    if (last)
        munmap(last, BYTES);
    last = fresh(BYTES, MAP_PRIVATE);
    madvise(last, BYTES, MADV_NOHUGEPAGE);
    return last;
}

static void accumulate(double *c, int n, int m, int ldc)
{
    cblas_dgemm(ROW, PLAIN, PLAIN, n, m, 1, 1, doubles, 1, doubles, m, 1, c, ldc);
}

#define CALL_ALL(t, input, one, pointer)                                                           \
    cblas_##t##gemm(ROW, PLAIN, PLAIN, N, N / 2, K, one, input, K, input, N / 2, one,              \
                    next_output(), N / 2);                                                         \
    cblas_##t##syrk(ROW, UPPER, PLAIN, N, K, one, input, K, one, next_output(), N);                \
    t##gemm_("n", "T", &n, &n, &k, pointer, input, &n, input, &n, pointer, next_output(), &n);     \
    t##syrk_("L", "N", &n, &k, pointer, input, &n, pointer, next_output(), &n);

static void every_routine(void)
{
    const int n = N;
    const int k = K;
    const float single[] = {1, 0};
    const double twice[] = {1, 0};
    CALL_ALL(s, floats, 1, single)
    CALL_ALL(d, doubles, 1, twice)
    CALL_ALL(c, floats, single, single)
    CALL_ALL(z, doubles, twice, twice)
    double *c = next_output();
    for (int i = 0; i < 1000; i++)
        accumulate(c, 3, 5, 7);
    accumulate(c, 0, 5, 7);
    next_output();
    printf("%llx\n", (unsigned long long)digest);
}

static void *fifty_calls(void *unused)
{
    double *c = fresh(BYTES, MAP_PRIVATE);
    for (int i = 0; i < 50; i++)
        accumulate(c, N, N, N);
    return unused;
}

static void threads_and_children(const char *self)
{
    if (fork() == 0) {
        fifty_calls(NULL);
        execl(self, self, "fifty", (char *)NULL);
    }
    wait(NULL);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, fifty_calls, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void print_field(const char *key, const char *file)
{
    char line[256];
    long sum = 0;
    FILE *stream = fopen(file, "r");
    while (stream && fgets(line, sizeof line, stream))
        sum += strncmp(line, key, strlen(key)) == 0
                   ? (key[0] ? strtol(line + strlen(key), NULL, 10) : 1)
                   : 0;
    if (stream)
        fclose(stream);
    printf("%ld\n", sum);
}

/* One call into 8 MiB of a certain kind of memory; prints the KiB in huge pages. */
static void into(const char *kind)
{
    enum { SIZE = 8 << 20 };
    char *c = fresh(SIZE, strcmp(kind, "shared") == 0 ? MAP_SHARED : MAP_PRIVATE);
    FILE *file = strcmp(kind, "file") == 0 ? tmpfile() : NULL;
    if (file && ftruncate(fileno(file), SIZE) == 0)
        c = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file), 0);
    if (file)
        fclose(file);
    if (strcmp(kind, "small") == 0)
        madvise(c, SIZE, MADV_NOHUGEPAGE);
    if (strcmp(kind, "resident") == 0)
        memset(c, 0, SIZE);
    if (strcmp(kind, "read-huge") == 0)
        madvise(c, SIZE, MADV_HUGEPAGE);
    for (size_t i = 0; strncmp(kind, "read", 4) == 0 && i < SIZE; i += 4096)
        digest += (uint64_t)((volatile char *)c)[i];
    errno = EDOM;
    cblas_dgemm(ROW, PLAIN, PLAIN, 1024, 1024, strcmp(kind, "empty") != 0, 1, doubles, 1, doubles,
                1024, strcmp(kind, "beta0") != 0, c, strcmp(kind, "invalid") == 0 ? 1000 : 1024);
    if (errno != EDOM && strcmp(kind, "invalid") != 0)
        exit(9);
    print_field("AnonHugePages:", "/proc/self/smaps_rollup");
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals += number == SIGUSR1;
}

static void signal_own_group(void)
{
    signal(SIGUSR1, count_signal);
    if (fork() == 0)
        _exit(kill(0, SIGUSR1));
    for (int i = 0; i < 50; i++)
        usleep(10000);
    printf("%d\n", signals);
}

/* The output is 8 MiB of the mapping. */
static int remap_after_call(size_t size)
{
    char *guarded = mmap(NULL, size + (2 << 20), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *c = guarded + (1 << 20);
    mprotect(c, size, PROT_READ | PROT_WRITE);
    accumulate((double *)c, 1024, 1024, 1024);
    return mremap(c, size, 2 * size, MREMAP_MAYMOVE) == MAP_FAILED;
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    for (int i = 0; i < 8192; i++)
        floats[i] = (float)(doubles[i] = 1.0 / (1 + i % 13));
    if (strcmp(mode, "all") == 0)
        every_routine();
    if (strcmp(mode, "fifty") == 0 || strcmp(mode, "killed") == 0)
        fifty_calls(NULL);
    if (strcmp(mode, "killed") == 0)
        raise(SIGKILL);
    if (strcmp(mode, "family") == 0)
        threads_and_children(words[0]);
    if (strcmp(mode, "into") == 0 && count > 2)
        into(words[2]);
    if (strcmp(mode, "shapes") == 0) {
        static double c[1];
        for (int i = 0; i < 2000000; i++)
            accumulate(c, 1, 1, 1 + i);
        fifty_calls(NULL);
    }
    if (strcmp(mode, "wide") == 0) {
        char *c = fresh(1024UL << 20, MAP_PRIVATE);
        accumulate((double *)c, 1024, 512, 1 << 17);
        print_field("Anonymous:", "/proc/self/smaps_rollup");
    }
    /* Fresh at the first call and the fourth, at one address. */
    double *again = strcmp(mode, "again") == 0 ? fresh(BYTES, MAP_PRIVATE) : NULL;
    for (int i = 0; again && i < 6; i++) {
        if (i == 3)
            madvise(again, BYTES, MADV_DONTNEED);
        accumulate(again, N, N, N);
    }
    if (strcmp(mode, "signal") == 0)
        signal_own_group();
    if (strcmp(mode, "remap") == 0 && count > 2)
        return remap_after_call(strtoul(words[2], NULL, 10) << 20);
    if (strcmp(mode, "triangle") == 0) {
        cblas_dsyrk(ROW, UPPER, PLAIN, 4000, 1, 1, doubles, 1, 1,
                    fresh(4000UL * 4000 * 8, MAP_PRIVATE), 4000);
        print_field("Anonymous:", "/proc/self/smaps_rollup");
    }
    if (strcmp(mode, "splits") == 0) {
        char *space = fresh(3000UL * (6 << 20), MAP_PRIVATE | MAP_NORESERVE);
        for (size_t i = 0; i < 1200; i++) {
            accumulate((double *)(space + i * (6 << 20)), 512, 1024, 1024);
            madvise(space + i * (6 << 20), 6 << 20, MADV_DONTNEED);
        }
        print_field("", "/proc/self/maps");
    }
    return 0;
}
