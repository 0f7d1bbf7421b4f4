/* Where the gpu experiment gets an output on the device, and a place on the host to copy it to. */
#ifndef GEMMFAULT_LAB_GPU_MEMORY_H
#define GEMMFAULT_LAB_GPU_MEMORY_H

#include "lab/gpu/device.h"

struct supply {
    struct device *device;
    struct bins *bins; /* If the kind has them. */
};

struct gpu_buffer {
    void *data;
    size_t bytes;
    size_t stream;
    struct bin_block *block;
};

struct memory_kind {
    const char *name;
    bool has_bins, one_lock;
    bool needs_idle; /* It may be given back only when its stream has finished with it. */
    bool is_kept;    /* Taken once for each caller. */
    bool (*take)(const struct supply *supply, struct gpu_buffer *buffer, struct error *error);
    /* `fence` is NULL unless the kind has bins. */
    bool (*give)(const struct supply *supply, const struct gpu_buffer *buffer, struct fence *fence,
                 struct error *error);
};

/* Each ends with a NULL name. The host's `none` has no functions. */
extern const struct memory_kind device_memories[], host_memories[];

/* NULL if there is none of that name. */
const struct memory_kind *memory_kind_find(const struct memory_kind *kinds, const char *name);

#endif
