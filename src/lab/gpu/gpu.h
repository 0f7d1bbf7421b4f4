/*
 * The gpu experiment counts the calls of concurrent *callers* on one *device*, with outputs from
 * one *kind* of memory. All of CUDA is behind the module in cuda/, so this builds and refuses
 * clearly without it.
 */
#ifndef GEMMFAULT_LAB_GPU_GPU_H
#define GEMMFAULT_LAB_GPU_GPU_H

#include "engine/experiment.h"
#include "lab/gpu/memory.h"
#include "lab/measure/callers.h"

extern const struct experiment experiment_gpu;

/* caller.c: One caller of the gpu experiment: allocate, multiply, copy back, free, wait. */

enum { GPU_MIX_MOST = 16 };
enum gpu_phase { GPU_ALLOC, GPU_GEMM, GPU_COPY, GPU_FREE, GPU_WAIT, GPU_PHASES };

struct gpu_tally {
    _Alignas(
        CACHE_SPAN) int64_t phase_ns[GPU_PHASES]; /* These and the times are of counted calls. */
    uint64_t counted_calls;
    struct moments call_times[CUDA_CALLS];
    uint64_t frees;
};

struct gpu_scene {
    struct device device;
    const struct memory_kind *kinds[2]; /* On the device, and on the host. */
    struct supply supplies[2];
    struct shape shape;
    size_t mix, hold, callers;
    bool shared_events, times_calls;
    struct gpu_tally *tallies; /* One for each caller. */
};

enum { ON_DEVICE, ON_HOST };

bool gpu_caller_work(void *scene, struct caller *caller);

#endif
