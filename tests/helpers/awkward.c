/* Programs that are easy to disturb. Its argument names one; each prints the same on every run. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern void cblas_dgemm(int order, int trans_a, int trans_b, int m, int n, int k, double alpha,
                        const double *a, int lda, const double *b, int ldb, double beta, double *c,
                        int ldc) __attribute__((weak));

enum { N = 600 };
static double ones[N];

/* Uses a BLAS if one is linked, and else its own arithmetic. */
static double accumulate(double *c)
{
    if (cblas_dgemm)
        cblas_dgemm(101, 111, 111, N, N, 1, 6, ones, 1, ones, N, 1, c, N);
    else
        for (size_t i = 0; i < (size_t)N * N; i++)
            c[i] += 6;
    return c[N * N - 1];
}

static double product(void)
{
    double *c = calloc((size_t)N * N, sizeof *c);
    const double last = c ? accumulate(c) : -1;
    free(c);
    return last;
}

static void *product_into(void *result)
{
    *(double *)result = product();
    return NULL;
}

static void on_small_stack(void)
{
    double result = 0;
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
    if (pthread_create(&thread, &small, product_into, &result) == 0)
        pthread_join(thread, NULL);
    printf("%g\n", result);
}

/* Prints the bytes of a painted stack that a call overwrites. */
static void measure_stack(void)
{
    enum { BYTES = 1 << 20, PAINT = 0x5a };
    char *stack = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(stack, PAINT, BYTES);
    double result = 0;
    pthread_t thread;
    pthread_attr_t painted;
    pthread_attr_init(&painted);
    pthread_attr_setstack(&painted, stack, BYTES);
    if (pthread_create(&thread, &painted, product_into, &result) == 0)
        pthread_join(thread, NULL);
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%zu\n", BYTES - untouched);
}

static atomic_bool finished;

static void *keep_multiplying(void *unused)
{
    while (!finished)
        if (product() != 6)
            abort();
    return unused;
}

static void fork_among_threads(void)
{
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, keep_multiplying, NULL);
    int sum = 0;
    for (int i = 0; i < 20; i++) {
        int status = 0;
        if (fork() == 0)
            _exit((int)product());
        wait(&status);
        sum += WEXITSTATUS(status);
    }
    finished = 1;
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", sum);
}

/* Its data takes the descriptor of standard error, and stays open as it exits. */
static void reuse_standard_error(void)
{
    close(STDERR_FILENO);
    if (dup(STDOUT_FILENO) == STDERR_FILENO)
        printf("%g\n", product());
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    for (size_t i = 0; i < N; i++)
        ones[i] = 1;
    if (strcmp(mode, "small-stack") == 0)
        on_small_stack();
    else if (strcmp(mode, "stack-bytes") == 0)
        measure_stack();
    else if (strcmp(mode, "forks") == 0)
        fork_among_threads();
    else if (strcmp(mode, "reused-stderr") == 0)
        reuse_standard_error();
    else if (strcmp(mode, "crash") == 0)
        raise(SIGSEGV);
    else
        printf("%g\n", product());
    return 0;
}
