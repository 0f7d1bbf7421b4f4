#include "lab/alloc/allocator.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

static const struct allocator *const allocators[] = {
    &allocator_arena,
    &allocator_mmap,
    &allocator_malloc,
    &allocator_calloc,
    &allocator_aligned,
    &allocator_shm,
    &allocator_reuse,
    &allocator_slots_global,
    &allocator_slots_locked,
    &allocator_slots_hint,
    &allocator_slots_cas,
    &allocator_slots_padded,
    &allocator_slots,
    &allocator_tls,
    &allocator_bins_global,
    &allocator_bins,
    &allocator_malloc_serial,
    &allocator_library,
    NULL,
};

const char *allocator_name(size_t index)
{
    return allocators[index] ? allocators[index]->name : NULL;
}

const struct allocator *allocator_find(const char *name)
{
    const struct allocator *const *at = allocators;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}

bool allocator_has(const json_t *axes, enum allocator_trait trait)
{
    const struct allocator *allocator = allocator_find(record_text(axes, "alloc"));
    return allocator && allocator->traits & trait;
}

struct pool *pool_open(const struct allocator *allocator, const struct pool_request *request,
                       struct error *error)
{
    struct pool *pool =
        heap_isolated(allocator->state_bytes ? allocator->state_bytes : sizeof *pool);
    *pool = (struct pool){.allocator = allocator, .request = *request};
    if (!allocator->open || allocator->open(pool, error))
        return pool;
    free(pool);
    return NULL;
}

void pool_close(struct pool *pool)
{
    if (pool && pool->allocator->close)
        pool->allocator->close(pool);
    free(pool);
}
