/*
 * Stands in for the CUDA runtime and cuBLAS under the real module. Work is queued, and runs only
 * when something waits for it, so that a block that is reused too early gives a wrong result.
 * It shows that the logic is right, and nothing about a real device.
 */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct work {
    enum { COPY, GEMM, FREE } kind;
    void *to;
    const void *from, *right;
    size_t bytes;
    int rows, columns, k, left_step, right_step, step;
    cublasOperation_t first, second;
    char type;
    int spoilt;
    struct work *next;
};

struct CUstream_st {
    struct work *head, *tail;
    unsigned long queued, finished;
};

struct CUevent_st {
    cudaStream_t stream;
    unsigned long position;
};

struct cublasContext {
    cudaStream_t stream;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int mode_is(const char *mode)
{
    const char *chosen = getenv("FAKE_CUDA");
    return chosen && strcmp(chosen, mode) == 0;
}

typedef void gemm(const char *first, const char *second, const int *rows, const int *columns,
                  const int *k, const void *alpha, const void *left, const int *left_step,
                  const void *right, const int *right_step, const void *beta, void *to,
                  const int *step);
gemm sgemm_, dgemm_, cgemm_, zgemm_;

/* By the host's BLAS. A wrong result is twice the right one. */
static void multiply(const struct work *work)
{
    const float single[2] = {work->spoilt || mode_is("wrong") ? 2 : 1};
    const double wide[2] = {single[0]};
    const double zero[2] = {0};
    const char type = work->type;
    gemm *const routine = type == 's'   ? sgemm_
                          : type == 'd' ? dgemm_
                          : type == 'c' ? cgemm_
                                        : zgemm_;
    routine(&"NTC"[work->first], &"NTC"[work->second], &work -> rows, &work -> columns, &work -> k,
            type == 's' || type == 'c' ? (const void *)single : wide, work->from, &work->left_step,
            work->right, &work->right_step, zero, work->to, &work->step);
}

static cudaError_t run_to(cudaStream_t stream, unsigned long position)
{
    pthread_mutex_lock(&lock);
    for (; stream->head && stream->finished < position; stream->finished++) {
        struct work *work = stream->head;
        if (work->kind == COPY)
            memcpy(work->to, work->from, work->bytes);
        else if (work->kind == GEMM)
            multiply(work);
        else
            free(work->to);
        stream->head = work->next;
        free(work);
    }
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

static cudaError_t queue(cudaStream_t stream, struct work work)
{
    struct work *queued = malloc(sizeof work);
    if (!queued)
        abort();
    *queued = work;
    pthread_mutex_lock(&lock);
    *(stream->head ? &stream->tail->next : &stream->head) = queued;
    stream->tail = queued;
    stream->queued++;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    *devPtr = mode_is("full") && size > 30000 ? NULL : malloc(size);
    return *devPtr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    *event = (struct CUevent_st){stream, stream->queued};
    /* As if a block that is freed while in use were handed out at once. */
    for (struct work *work = stream->head; work && mode_is("early"); work = work->next)
        work->spoilt = 1;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    pthread_mutex_lock(&lock);
    const int passed = event->stream->finished >= event->position;
    pthread_mutex_unlock(&lock);
    return passed ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    *prop = (struct cudaDeviceProp){.name = "Simulated"};
    return device || mode_is("absent") ? cudaErrorNoDevice : cudaSuccess;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? "done" : "refused";
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GEMM_OF(name, letter, type, real)                                                          \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        int m, int n, int k, const type *alpha, const type *A, int lda,            \
                        const type *B, int ldb, const type *beta, type *C, int ldc)                \
    {                                                                                              \
        if (*(const real *)alpha != 1 || *(const real *)beta != 0)                                 \
            return CUBLAS_STATUS_NOT_SUPPORTED;                                                    \
        queue(handle->stream, (struct work){GEMM, C, A, B, 0, m, n, k, lda, ldb, ldc, transa,      \
                                            transb, letter, 0, NULL});                             \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

GEMM_OF(cublasSgemm, 's', float, float)
GEMM_OF(cublasDgemm, 'd', double, double)
GEMM_OF(cublasCgemm, 'c', cuComplex, float)
GEMM_OF(cublasZgemm, 'z', cuDoubleComplex, double)

/* NOLINTBEGIN(misc-unused-parameters) */
#define SUCCEEDS(declaration, action)                                                              \
    declaration                                                                                    \
    {                                                                                              \
        action;                                                                                    \
        return 0;                                                                                  \
    }

/* clang-format off */
SUCCEEDS(cudaError_t cudaDeviceReset(void), )
SUCCEEDS(cudaError_t cudaFree(void *devPtr), free(devPtr))
SUCCEEDS(cudaError_t cudaMallocHost(void **ptr, size_t size), *ptr = malloc(size))
SUCCEEDS(cudaError_t cudaFreeHost(void *ptr), free(ptr))
SUCCEEDS(cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream),
         *devPtr = malloc(size))
SUCCEEDS(cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream),
         queue(hStream, (struct work){.kind = FREE, .to = devPtr}))
SUCCEEDS(cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count,
                                     enum cudaMemcpyKind kind, cudaStream_t stream),
         queue(stream, (struct work){.kind = COPY, .to = dst, .from = src, .bytes = count}))
SUCCEEDS(cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags),
         *pStream = calloc(1, sizeof **pStream))
SUCCEEDS(cudaError_t cudaStreamSynchronize(cudaStream_t stream), run_to(stream, -1UL))
SUCCEEDS(cudaError_t cudaStreamDestroy(cudaStream_t stream), run_to(stream, -1UL); free(stream))
SUCCEEDS(cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags),
         *event = calloc(1, sizeof **event))
SUCCEEDS(cudaError_t cudaEventSynchronize(cudaEvent_t event),
         run_to(event->stream, event->position))
SUCCEEDS(cudaError_t cudaEventDestroy(cudaEvent_t event), free(event))
SUCCEEDS(cudaError_t cudaRuntimeGetVersion(int *runtimeVersion), *runtimeVersion = 0)
SUCCEEDS(cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *memPool, int device),
         *memPool = NULL)
SUCCEEDS(cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr,
                                             void *value), )
SUCCEEDS(cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr,
                                             void *value), )
SUCCEEDS(cublasStatus_t cublasCreate(cublasHandle_t *handle), *handle = calloc(1, sizeof **handle))
SUCCEEDS(cublasStatus_t cublasDestroy(cublasHandle_t handle), free(handle))
SUCCEEDS(cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId),
         handle->stream = streamId)
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
