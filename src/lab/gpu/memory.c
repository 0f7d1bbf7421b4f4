#include "lab/gpu/memory.h"

#include "prefault/prefault.h"
#include "sys/paging.h"

#include <string.h>

static bool take_device(const struct supply *supply, struct gpu_buffer *buffer, struct error *error)
{
    return (buffer->data = device_allocate(supply->device, false, buffer->bytes, error)) != NULL;
}

static bool give_device(const struct supply *supply, const struct gpu_buffer *buffer,
                        struct fence *fence, struct error *error)
{
    (void)fence;
    return device_release(supply->device, false, buffer->data, buffer->bytes, error);
}

static bool take_pinned(const struct supply *supply, struct gpu_buffer *buffer, struct error *error)
{
    return (buffer->data = device_allocate(supply->device, true, buffer->bytes, error)) != NULL;
}

static bool give_pinned(const struct supply *supply, const struct gpu_buffer *buffer,
                        struct fence *fence, struct error *error)
{
    (void)fence;
    return device_release(supply->device, true, buffer->data, buffer->bytes, error);
}

static bool take_async(const struct supply *supply, struct gpu_buffer *buffer, struct error *error)
{
    struct cuda_request request = {.bytes = buffer->bytes,
                                   .stream = supply->device->streams[buffer->stream]};
    const bool taken = device_call(supply->device, CUDA_MALLOC_ASYNC, &request, error);
    buffer->data = taken ? request.memory : NULL;
    return taken;
}

static bool give_async(const struct supply *supply, const struct gpu_buffer *buffer,
                       struct fence *fence, struct error *error)
{
    (void)fence;
    return device_call(supply->device, CUDA_FREE_ASYNC,
                       &(struct cuda_request){.memory = buffer->data,
                                              .stream = supply->device->streams[buffer->stream]},
                       error);
}

static bool take_binned(const struct supply *supply, struct gpu_buffer *buffer, struct error *error)
{
    buffer->block = bins_take(supply->bins, 0, buffer->stream, buffer->bytes, error);
    buffer->data = buffer->block ? block_data(buffer->block) : NULL;
    return buffer->block != NULL;
}

static bool give_binned(const struct supply *supply, const struct gpu_buffer *buffer,
                        struct fence *fence, struct error *error)
{
    (void)error;
    bins_give(supply->bins, buffer->block, &fence, fence != NULL);
    return true;
}

static bool take_fresh(const struct supply *supply, struct gpu_buffer *buffer, struct error *error)
{
    (void)supply;
    return (buffer->data = pages_map(&(struct paging){HUGE_SYSTEM, page_size()}, buffer->bytes,
                                     error)) != NULL;
}

static bool take_prefaulted(const struct supply *supply, struct gpu_buffer *buffer,
                            struct error *error)
{
    if (!take_fresh(supply, buffer, error))
        return false;
    char *start = buffer->data;
    if (populate_pages(start, start + buffer->bytes) != 0)
        touch_pages(start, start + buffer->bytes);
    return true;
}

static bool give_mapped(const struct supply *supply, const struct gpu_buffer *buffer,
                        struct fence *fence, struct error *error)
{
    (void)supply;
    (void)fence;
    (void)error;
    pages_unmap(&(struct paging){HUGE_SYSTEM, page_size()}, buffer->data, buffer->bytes);
    return true;
}

const struct memory_kind device_memories[] = {
    {.name = "cudamalloc", .needs_idle = true, .take = take_device, .give = give_device},
    {.name = "async", .take = take_async, .give = give_async},
    {.name = "bins-global",
     .has_bins = true,
     .one_lock = true,
     .take = take_binned,
     .give = give_binned},
    {.name = "bins", .has_bins = true, .take = take_binned, .give = give_binned},
    {.name = "reuse", .is_kept = true, .take = take_device, .give = give_device},
    {.name = NULL},
};

const struct memory_kind host_memories[] = {
    {.name = "none"},
    {.name = "fresh", .needs_idle = true, .take = take_fresh, .give = give_mapped},
    {.name = "prefaulted", .needs_idle = true, .take = take_prefaulted, .give = give_mapped},
    {.name = "pinned", .needs_idle = true, .take = take_pinned, .give = give_pinned},
    {.name = "bins", .has_bins = true, .take = take_binned, .give = give_binned},
    {.name = NULL},
};

const struct memory_kind *memory_kind_find(const struct memory_kind *kinds, const char *name)
{
    while (kinds->name && strcmp(kinds->name, name) != 0)
        kinds++;
    return kinds->name ? kinds : NULL;
}
