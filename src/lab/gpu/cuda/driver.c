/* The optional module: plain C over the CUDA runtime and cuBLAS, on the default device. */
#include "lab/gpu/cuda/driver.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdio.h>

static const char *runtime(cudaError_t status)
{
    if (status == cudaSuccess)
        return NULL;
    cudaGetLastError(); /* Or cuBLAS would report an allocation that failed and was retried. */
    return cudaGetErrorString(status);
}

static const char *library(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublasGetStatusString(status);
}

static cublasOperation_t operation(char trans)
{
    return trans == 'N' ? CUBLAS_OP_N : trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/* cuBLAS is column-major, and a row-major C is the column-major product of B and A. */
static const char *gemm(struct cuda_request *request)
{
    const struct shape *shape = request->shape;
    const bool swap = shape->row_major;
    const cublasOperation_t first = operation((char)(swap ? shape->trans_b : shape->trans_a));
    const cublasOperation_t second = operation((char)(swap ? shape->trans_a : shape->trans_b));
    const int rows = (int)(swap ? shape->m : shape->n);
    const int columns = (int)(swap ? shape->n : shape->m);
    const int k = (int)shape->k;
    const void *left = swap ? request->b : request->a;
    const void *right = swap ? request->a : request->b;
    const int left_step = first == CUBLAS_OP_N ? rows : k;
    const int right_step = second == CUBLAS_OP_N ? k : columns;
#define GEMM(routine, one, zero)                                                                   \
    library(routine(request->blas, first, second, rows, columns, k, one, left, left_step, right,   \
                    right_step, zero, request->memory, rows))
    switch (shape->type) {
    case 's':
        return GEMM(cublasSgemm, &(float){1}, &(float){0});
    case 'd':
        return GEMM(cublasDgemm, &(double){1}, &(double){0});
    case 'c':
        return GEMM(cublasCgemm, (&(cuComplex){1, 0}), (&(cuComplex){0, 0}));
    default:
        return GEMM(cublasZgemm, (&(cuDoubleComplex){1, 0}), (&(cuDoubleComplex){0, 0}));
    }
}

static const char *describe(struct cuda_request *request)
{
    struct cudaDeviceProp properties;
    int version = 0;
    const char *failure = runtime(cudaGetDeviceProperties(&properties, 0));
    failure = failure ? failure : runtime(cudaRuntimeGetVersion(&version));
    if (!failure)
        snprintf(request->name, request->bytes, "%s, CUDA %d.%d", properties.name, version / 1000,
                 version % 1000 / 10);
    return failure;
}

static const char *event_query(struct cuda_request *request)
{
    const cudaError_t status = cudaEventQuery(request->event);
    request->passed = status == cudaSuccess;
    return status == cudaErrorNotReady ? NULL : runtime(status);
}

/* By default the pool gives its memory back at every synchronisation, and is no cache at all. */
static const char *pool_keep(struct cuda_request *request)
{
    (void)request;
    cudaMemPool_t pool;
    const char *failure = runtime(cudaDeviceGetDefaultMemPool(&pool, 0));
    return failure ? failure
                   : runtime(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold,
                                                     &(uint64_t){UINT64_MAX}));
}

static const char *pool_peak(struct cuda_request *request)
{
    cudaMemPool_t pool;
    uint64_t bytes = 0;
    const char *failure = runtime(cudaDeviceGetDefaultMemPool(&pool, 0));
    failure = failure ? failure
                      : runtime(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes));
    request->bytes = bytes;
    return failure;
}

static const char *reset(struct cuda_request *request)
{
    (void)request;
    return runtime(cudaDeviceReset());
}

#define WRAP(name, expression)                                                                     \
    static const char *name(struct cuda_request *request)                                          \
    {                                                                                              \
        return expression;                                                                         \
    }

#define WRAP_MAKER(name, type, field, expression)                                                  \
    static const char *name(struct cuda_request *request)                                          \
    {                                                                                              \
        type made = NULL;                                                                          \
        const char *failure = expression;                                                          \
        request->field = made;                                                                     \
        return failure;                                                                            \
    }

WRAP(device_malloc, runtime(cudaMalloc(&request->memory, request->bytes)))
WRAP(device_free, runtime(cudaFree(request->memory)))
WRAP(pool_malloc, runtime(cudaMallocAsync(&request->memory, request->bytes, request->stream)))
WRAP(pool_free, runtime(cudaFreeAsync(request->memory, request->stream)))
WRAP(host_malloc, runtime(cudaMallocHost(&request->memory, request->bytes)))
WRAP(host_free, runtime(cudaFreeHost(request->memory)))
WRAP(copy, runtime(cudaMemcpyAsync(request->memory, request->source, request->bytes,
                                   cudaMemcpyDefault, request->stream)))
WRAP(set_stream, library(cublasSetStream(request->blas, request->stream)))
WRAP(stream_wait, runtime(cudaStreamSynchronize(request->stream)))
WRAP(stream_destroy, runtime(cudaStreamDestroy(request->stream)))
WRAP(event_record, runtime(cudaEventRecord(request->event, request->stream)))
WRAP(event_wait, runtime(cudaEventSynchronize(request->event)))
WRAP(event_destroy, runtime(cudaEventDestroy(request->event)))
WRAP(blas_destroy, library(cublasDestroy(request->blas)))
WRAP_MAKER(stream_create, cudaStream_t, stream,
           runtime(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking)))
WRAP_MAKER(event_create, cudaEvent_t, event,
           runtime(cudaEventCreateWithFlags(&made, cudaEventDisableTiming)))
WRAP_MAKER(blas_create, cublasHandle_t, blas, library(cublasCreate(&made)))

const struct cuda_entry gemmfault_cuda_driver_2[CUDA_CALLS] = {
    [CUDA_MALLOC] = {"cudaMalloc", device_malloc},
    [CUDA_FREE] = {"cudaFree", device_free},
    [CUDA_MALLOC_ASYNC] = {"cudaMallocAsync", pool_malloc},
    [CUDA_FREE_ASYNC] = {"cudaFreeAsync", pool_free},
    [CUDA_MALLOC_HOST] = {"cudaMallocHost", host_malloc},
    [CUDA_FREE_HOST] = {"cudaFreeHost", host_free},
    [CUDA_COPY] = {"cudaMemcpyAsync", copy},
    [CUDA_SET_STREAM] = {"cublasSetStream", set_stream},
    [CUDA_GEMM] = {"cublasGemm", gemm},
    [CUDA_STREAM_WAIT] = {"cudaStreamSynchronize", stream_wait},
    [CUDA_EVENT_CREATE] = {"cudaEventCreateWithFlags", event_create},
    [CUDA_EVENT_RECORD] = {"cudaEventRecord", event_record},
    [CUDA_EVENT_QUERY] = {"cudaEventQuery", event_query},
    [CUDA_EVENT_WAIT] = {"cudaEventSynchronize", event_wait},
    [CUDA_EVENT_DESTROY] = {"cudaEventDestroy", event_destroy},
    [CUDA_DESCRIBE] = {"cudaGetDeviceProperties", describe},
    [CUDA_STREAM_CREATE] = {"cudaStreamCreateWithFlags", stream_create},
    [CUDA_STREAM_DESTROY] = {"cudaStreamDestroy", stream_destroy},
    [CUDA_BLAS_CREATE] = {"cublasCreate", blas_create},
    [CUDA_BLAS_DESTROY] = {"cublasDestroy", blas_destroy},
    [CUDA_POOL_KEEP] = {"cudaMemPoolSetAttribute", pool_keep},
    [CUDA_POOL_PEAK] = {"cudaMemPoolGetAttribute", pool_peak},
    [CUDA_RESET] = {"cudaDeviceReset", reset},
};
