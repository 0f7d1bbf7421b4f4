/*
 * A table of slots that each keep a buffer, as in OpenBLAS, with every step of its proposed
 * speed-up. The steps are constants of inlined functions, so each has its own fast path.
 */
#include "lab/alloc/allocator.h"

#include "base/heap.h"
#include "sys/bare/region.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

/* Each step includes those before it. */
enum table_design { GLOBAL, LOCKED, HINT, CAS, PADDED, OWN_PAGES };
enum { PACKED_BYTES = 64, SEARCHES_MOST = 100 };

struct slot {
    atomic_bool used;
    _Atomic(char *) data; /* Mapped by its first owner. */
    struct lock lock;
};
_Static_assert(sizeof(struct slot) <= PACKED_BYTES, "a slot must fit a cache line");

struct slots {
    struct pool pool;
    enum table_design step;
    char *table;
    _Atomic(char *) overflow;
    _Alignas(CACHE_SPAN) struct lock lock; /* Of the whole table, and for making the overflow. */
    _Atomic uint64_t mapped, overflows;
};

/* One past the slot that this thread last had. Only a hint, so pools can share it. */
static _Thread_local size_t last_slot;

SPECIALISED struct slot *slot_at(char *area, size_t index, enum table_design step)
{
    return (struct slot *)(area + index * (step >= PADDED ? CACHE_SPAN : PACKED_BYTES));
}

static char *make_area(const struct slots *slots, size_t count)
{
    /* Prefetchers do not cross pages, so pages of its own keep other data from pulling slots in. */
    const size_t stride = slots->step >= PADDED ? CACHE_SPAN : PACKED_BYTES;
    const size_t unit = slots->step == OWN_PAGES ? page_size() : stride;
    const size_t bytes = round_up(count * stride, unit);
    char *area = memset(heap_require(aligned_alloc(unit, bytes)), 0, bytes);
    for (size_t i = 0; i < count; i++)
        slots->pool.request.locking.kind->init(&slot_at(area, i, slots->step)->lock);
    return area;
}

static bool open_table(struct pool *pool, enum table_design step)
{
    struct slots *slots = (struct slots *)pool;
    slots->step = step;
    pool->request.locking.kind->init(&slots->lock);
    slots->table = make_area(slots, pool->request.slots);
    return true;
}

static void free_area(const struct slots *slots, char *area, size_t count)
{
    for (size_t i = 0; area && i < count; i++)
        pages_unmap(&slots->pool.request.paging, slot_at(area, i, slots->step)->data,
                    slots->pool.request.bytes);
    free(area);
}

static void close_table(struct pool *pool)
{
    struct slots *slots = (struct slots *)pool;
    free_area(slots, slots->table, pool->request.slots);
    free_area(slots, slots->overflow, OVERFLOW_SLOTS);
}

SPECIALISED bool claim(const struct pool *pool, struct slot *slot, enum table_design step)
{
    if (atomic_load_explicit(&slot->used, memory_order_relaxed))
        return false;
    if (step >= CAS)
        return atomic_compare_exchange_strong_explicit(&slot->used, &(bool){false}, true,
                                                       memory_order_acquire, memory_order_relaxed);
    if (step != GLOBAL)
        lock_acquire(&pool->request.locking, &slot->lock);
    const bool vacant = !atomic_load_explicit(&slot->used, memory_order_acquire);
    if (vacant)
        atomic_store_explicit(&slot->used, true, memory_order_relaxed);
    if (step != GLOBAL)
        lock_release(&pool->request.locking, &slot->lock);
    return vacant;
}

/* The lowest free slot, so that callers who take turns share one; long-lived buffers keep away. */
SPECIALISED struct slot *scan(struct slots *slots, char *area, size_t count, bool long_lived,
                              enum table_design step)
{
    struct slot *found = NULL;
    if (step == GLOBAL)
        lock_acquire(&slots->pool.request.locking, &slots->lock);
    for (size_t i = 0; !found && i < count; i++) {
        const size_t index = step >= HINT && long_lived ? count - 1 - i : i;
        if (!claim(&slots->pool, slot_at(area, index, step), step))
            continue;
        found = slot_at(area, index, step);
        if (step >= HINT && !long_lived && area == slots->table)
            last_slot = index + 1;
    }
    if (step == GLOBAL)
        lock_release(&slots->pool.request.locking, &slots->lock);
    return found;
}

static struct slot *spill(struct slots *slots, bool long_lived)
{
    const struct pool_request *request = &slots->pool.request;
    if (!slots->overflow) {
        lock_acquire(&request->locking, &slots->lock);
        if (!slots->overflow) {
            slots->overflows++;
            slots->overflow = make_area(slots, OVERFLOW_SLOTS);
        }
        lock_release(&request->locking, &slots->lock);
    }
    /* A scan can miss every free slot while others come and go, so one is not proof. */
    struct slot *found = NULL;
    for (size_t search = 0; !found && search < SEARCHES_MOST; search++) {
        found = scan(slots, slots->overflow, OVERFLOW_SLOTS, false, slots->step);
        found = found ? found : scan(slots, slots->table, request->slots, long_lived, slots->step);
        if (!found)
            sched_yield();
    }
    return found;
}

static bool furnish(struct slots *slots, struct slot *slot, struct buffer *buffer,
                    struct error *error)
{
    buffer->data = pages_map(&slots->pool.request.paging, slots->pool.request.bytes, error);
    slot->data = buffer->data;
    if (buffer->data)
        slots->mapped++;
    else
        slot->used = false;
    return buffer->data != NULL;
}

SPECIALISED bool take(struct pool *pool, struct buffer *buffer, struct error *error,
                      enum table_design step)
{
    struct slots *slots = (struct slots *)pool;
    const size_t count = pool->request.slots;
    struct slot *slot = step >= HINT && !buffer->long_lived && last_slot - 1 < count
                            ? slot_at(slots->table, last_slot - 1, step)
                            : NULL;
    if (!slot || !claim(pool, slot, step))
        slot = scan(slots, slots->table, count, buffer->long_lived, step);
    if (!slot && !(slot = spill(slots, buffer->long_lived)))
        return FAIL(error,
                    "all %zu slots and the %d of the overflow area are in use; raise --slots",
                    count, OVERFLOW_SLOTS);
    buffer->handle = slot;
    buffer->data = atomic_load_explicit(&slot->data, memory_order_relaxed);
    return buffer->data || furnish(slots, slot, buffer, error);
}

SPECIALISED struct slot *find(char *area, size_t count, const char *data, enum table_design step)
{
    for (size_t i = 0; i < count; i++)
        if (atomic_load_explicit(&slot_at(area, i, step)->data, memory_order_relaxed) == data)
            return slot_at(area, i, step);
    return NULL;
}

/* Before the hint, a buffer is found by scanning for its address, as OpenBLAS does. */
SPECIALISED void give(struct pool *pool, const struct buffer *buffer, enum table_design step)
{
    struct slots *slots = (struct slots *)pool;
    if (step == GLOBAL)
        lock_acquire(&pool->request.locking, &slots->lock);
    struct slot *slot =
        step >= HINT ? buffer->handle : find(slots->table, pool->request.slots, buffer->data, step);
    slot = slot ? slot : find(slots->overflow, OVERFLOW_SLOTS, buffer->data, step);
    if (slot)
        atomic_store_explicit(&slot->used, false, memory_order_release);
    if (step == GLOBAL)
        lock_release(&pool->request.locking, &slots->lock);
}

static void count_up(struct pool *pool, json_t *sample)
{
    record_set_count(sample, "real_allocs", ((struct slots *)pool)->mapped);
    record_set_count(sample, "overflow_areas", ((struct slots *)pool)->overflows);
}

#define DEFINE_STEP(symbol, label, step, locks)                                                    \
    static bool open_##step(struct pool *pool, struct error *error)                                \
    {                                                                                              \
        (void)error;                                                                               \
        return open_table(pool, step);                                                             \
    }                                                                                              \
    static bool take_##step(struct pool *pool, struct buffer *buffer, struct error *error)         \
    {                                                                                              \
        return take(pool, buffer, error, step);                                                    \
    }                                                                                              \
    static void give_##step(struct pool *pool, struct buffer *buffer)                              \
    {                                                                                              \
        give(pool, buffer, step);                                                                  \
    }                                                                                              \
    const struct allocator symbol = {.name = label,                                                \
                                     .traits = ALLOCATOR_MAPS | (locks),                           \
                                     .state_bytes = sizeof(struct slots),                          \
                                     .open = open_##step,                                          \
                                     .close = close_table,                                         \
                                     .take = take_##step,                                          \
                                     .give = give_##step,                                          \
                                     .count_up = count_up}

DEFINE_STEP(allocator_slots_global, "slots-global", GLOBAL, ALLOCATOR_LOCKS);
DEFINE_STEP(allocator_slots_locked, "slots-locked", LOCKED, ALLOCATOR_LOCKS);
DEFINE_STEP(allocator_slots_hint, "slots-hint", HINT, ALLOCATOR_LOCKS);
DEFINE_STEP(allocator_slots_cas, "slots-cas", CAS, 0);
DEFINE_STEP(allocator_slots_padded, "slots-padded", PADDED, 0);
DEFINE_STEP(allocator_slots, "slots", OWN_PAGES, 0);
