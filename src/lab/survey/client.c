#include "lab/survey/survey.h"

#include "base/heap.h"
#include "blas/blas.h"
#include "sys/cpus.h"
#include "sys/installed.h"

#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 10, WORKERS_MOST = 16, SIDE = 2200, DEPTH = 16 };
#define ELEMENTS ((size_t)SIDE * SIDE)

struct worker {
    pthread_t thread;
    const double *product;
    double sum;
};

static void *square(void *argument)
{
    struct worker *worker = argument;
    double *squares = heap_bytes(ELEMENTS * sizeof *squares);
    for (size_t i = 0; i < ELEMENTS; i++)
        squares[i] = worker->product[i] * worker->product[i];
    for (size_t i = 0; i < ELEMENTS; i += SIDE + 1)
        worker->sum += squares[i];
    free(squares);
    return NULL;
}

bool client_run(double *sum, struct error *error)
{
    struct blas blas;
    json_t *unused = json_object();
    const bool loaded = blas_load(&blas, installed_default_blas(), 'd', 0, unused, error);
    json_decref(unused);
    if (!loaded)
        return false;
    const struct shape shape = {
        .type = 'd', .trans_a = 'N', .trans_b = 'N', .n = SIDE, .m = SIDE, .k = DEPTH, .beta = 1};
    static double input[SIDE * DEPTH];
    for (size_t i = 0; i < LENGTH(input); i++)
        input[i] = (double)(i % 7);
    const size_t count = cpus_usable() < WORKERS_MOST ? cpus_usable() : WORKERS_MOST;
    struct worker workers[WORKERS_MOST];
    size_t started = count;
    for (size_t round = 0; round < ROUNDS && started == count; round++) {
        double *product = heap_array(ELEMENTS, sizeof *product);
        blas_call(&blas, &shape, input, input, product);
        for (started = 0; started < count; started++) {
            workers[started] = (struct worker){.product = product};
            if (pthread_create(&workers[started].thread, NULL, square, &workers[started]) != 0)
                break;
        }
        for (size_t i = 0; i < started; i++) {
            pthread_join(workers[i].thread, NULL);
            *sum += workers[i].sum;
        }
        free(product);
    }
    return started == count || FAIL(error, "cannot start %zu threads", count);
}
