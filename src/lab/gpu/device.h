/* The CUDA module as a trial uses it: loading it, calling it, and timing those calls. */
#ifndef GEMMFAULT_LAB_GPU_DEVICE_H
#define GEMMFAULT_LAB_GPU_DEVICE_H

#include "engine/statistics.h"
#include "lab/alloc/bins.h"
#include "lab/gpu/cuda/driver.h"

struct device {
    const struct cuda_entry *entries;
    void **streams;
    size_t stream_count;
    /* Of device memory for outputs, straight from the runtime. */
    _Atomic uint64_t allocations, held_bytes, peak_bytes;
};

/* The module's path, or NULL with the reason. The caller frees it. */
char *device_module(struct error *error);
/* Makes the streams, and names the device in `sample`. Start from zeroes; close in any case. */
bool device_open(struct device *device, size_t streams, json_t *sample, struct error *error);
void device_close(struct device *device);

bool device_call(const struct device *device, enum cuda_call which, struct cuda_request *request,
                 struct error *error);
/* From now on this thread's calls are timed into an array of CUDA_CALLS; NULL stops that. */
void device_time_calls(struct moments *microseconds);
/* A new array with a record for each call that was made, the costliest first. */
json_t *device_call_table(const struct device *device, const struct moments *microseconds);

/* Device or pinned memory straight from the runtime, and counted. NULL with the reason. */
void *device_allocate(struct device *device, bool pinned, size_t bytes, struct error *error);
bool device_release(struct device *device, bool pinned, void *memory, size_t bytes,
                    struct error *error);
/* The same as a source for the bins, with events. */
struct bin_source device_source(struct device *device, bool pinned);

#endif
