#include "experiment/gpu/memory.h"

#include "alloc/pages.h"
#include "prefault/prefault.h"

#include <string.h>

static bool take_device(const struct supply *supply, struct parcel *parcel, struct error *error)
{
    return (parcel->data = device_allocate(supply->device, false, parcel->bytes, error)) != NULL;
}

static bool give_device(const struct supply *supply, const struct parcel *parcel,
                        struct fence *fence, struct error *error)
{
    (void)fence;
    return device_release(supply->device, false, parcel->data, parcel->bytes, error);
}

static bool take_pinned(const struct supply *supply, struct parcel *parcel, struct error *error)
{
    return (parcel->data = device_allocate(supply->device, true, parcel->bytes, error)) != NULL;
}

static bool give_pinned(const struct supply *supply, const struct parcel *parcel,
                        struct fence *fence, struct error *error)
{
    (void)fence;
    return device_release(supply->device, true, parcel->data, parcel->bytes, error);
}

static bool take_async(const struct supply *supply, struct parcel *parcel, struct error *error)
{
    struct cuda_request request = {.bytes = parcel->bytes,
                                   .stream = supply->device->streams[parcel->stream]};
    const bool taken = device_call(supply->device, CUDA_MALLOC_ASYNC, &request, error);
    parcel->data = taken ? request.memory : NULL;
    return taken;
}

static bool give_async(const struct supply *supply, const struct parcel *parcel,
                       struct fence *fence, struct error *error)
{
    (void)fence;
    return device_call(supply->device, CUDA_FREE_ASYNC,
                       &(struct cuda_request){.memory = parcel->data,
                                              .stream = supply->device->streams[parcel->stream]},
                       error);
}

static bool take_binned(const struct supply *supply, struct parcel *parcel, struct error *error)
{
    parcel->block = bins_take(supply->bins, 0, parcel->stream, parcel->bytes, error);
    parcel->data = parcel->block ? block_data(parcel->block) : NULL;
    return parcel->block != NULL;
}

static bool give_binned(const struct supply *supply, const struct parcel *parcel,
                        struct fence *fence, struct error *error)
{
    (void)error;
    bins_give(supply->bins, parcel->block, &fence, fence != NULL);
    return true;
}

static bool take_fresh(const struct supply *supply, struct parcel *parcel, struct error *error)
{
    (void)supply;
    return (parcel->data = pages_map(&(struct paging){HUGE_SYSTEM, page_size()}, parcel->bytes,
                                     error)) != NULL;
}

static bool take_prefaulted(const struct supply *supply, struct parcel *parcel, struct error *error)
{
    if (!take_fresh(supply, parcel, error))
        return false;
    char *start = parcel->data;
    if (populate_pages(start, start + parcel->bytes) != 0)
        touch_pages(start, start + parcel->bytes);
    return true;
}

static bool give_mapped(const struct supply *supply, const struct parcel *parcel,
                        struct fence *fence, struct error *error)
{
    (void)supply;
    (void)fence;
    (void)error;
    pages_unmap(&(struct paging){HUGE_SYSTEM, page_size()}, parcel->data, parcel->bytes);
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
