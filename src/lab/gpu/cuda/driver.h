/*
 * What the optional module offers: each CUDA call that the gpu experiment makes, behind one
 * signature. This header needs no CUDA, so the experiment itself builds everywhere.
 */
#ifndef GEMMFAULT_LAB_GPU_CUDA_DRIVER_H
#define GEMMFAULT_LAB_GPU_CUDA_DRIVER_H

#include "blas/shape.h"

#define CUDA_MODULE "gemmfault-cuda.so"
#define CUDA_DRIVER_SYMBOL "gemmfault_cuda_driver_2"

enum cuda_call {
    CUDA_MALLOC,
    CUDA_FREE,
    CUDA_MALLOC_ASYNC,
    CUDA_FREE_ASYNC,
    CUDA_MALLOC_HOST,
    CUDA_FREE_HOST,
    CUDA_COPY,
    CUDA_SET_STREAM,
    CUDA_GEMM,
    CUDA_STREAM_WAIT,
    CUDA_EVENT_CREATE,
    CUDA_EVENT_RECORD,
    CUDA_EVENT_QUERY,
    CUDA_EVENT_WAIT,
    CUDA_EVENT_DESTROY,
    /* These only set up and tear down. */
    CUDA_DESCRIBE,
    CUDA_STREAM_CREATE,
    CUDA_STREAM_DESTROY,
    CUDA_BLAS_CREATE,
    CUDA_BLAS_DESTROY,
    CUDA_POOL_KEEP,
    CUDA_POOL_PEAK,
    CUDA_RESET,
    CUDA_CALLS,
};

/* A call reads the fields that it needs, and sets those that it makes. */
struct cuda_request {
    void *memory;
    size_t bytes;
    const void *source;
    void *stream, *event, *blas;
    const struct shape *shape;
    const void *a, *b;
    bool passed;
    char *name; /* With room for `bytes`. */
};

struct cuda_entry {
    const char *name;
    /* Returns NULL, or the library's own text for its error. */
    const char *(*call)(struct cuda_request *request);
};

/* The module's one symbol is an array of CUDA_CALLS entries. */

#endif
