#include "recycle/shelf.h"

#include "base/clock.h"
#include "recycle/policy.h"

#include <stdatomic.h>

enum { PLACES = 2048, SIZE_BITS = 48 };
/* A key is one of these, or a block's kind above its size. BUSY gives one thread the place. */
enum { VACANT, BUSY, DRAINED };

static struct place {
    _Atomic uint64_t key;
    _Atomic int64_t freed_ns;
    _Atomic(const void *) freed_by;
} places[PLACES];
static struct block blocks[PLACES];
static _Atomic size_t places_used; /* Those beyond have never held a block. */
static _Atomic size_t capacity_bytes, resident_bytes, firm_bytes;
static _Thread_local char this_thread __attribute__((tls_model("initial-exec")));

#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define POKE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static uint64_t key_of(const struct request *request, size_t size)
{
    const uint64_t size_most = (UINT64_C(1) << SIZE_BITS) - 1;
    return ((uint64_t)request->alignment_log << 8 | request->node) << SIZE_BITS |
           (size < size_most ? size : size_most);
}

static bool claim(struct place *place, uint64_t key)
{
    return PEEK(place->key) == key && atomic_compare_exchange_strong(&place->key, &key, BUSY);
}

bool shelf_put(const struct block *block)
{
    size_t i = 0;
    while (i < PLACES && !claim(&places[i], VACANT))
        i++;
    if (i == PLACES)
        return false;
    for (size_t used = places_used;
         used <= i && !atomic_compare_exchange_weak(&places_used, &used, i + 1);)
        continue;
    blocks[i] = *block;
    capacity_bytes += block->capacity;
    resident_bytes += block->resident;
    firm_bytes += block->firm;
    POKE(places[i].freed_ns, block->resident ? clock_ns() : 0);
    POKE(places[i].freed_by, &this_thread);
    const size_t size = policy.exact_sizes ? block->request.size : block->capacity;
    atomic_store_explicit(&places[i].key, block->resident ? key_of(&block->request, size) : DRAINED,
                          memory_order_release);
    return true;
}

static bool take(struct place *place, uint64_t key, struct block *block)
{
    if (!claim(place, key))
        return false;
    *block = blocks[place - places];
    capacity_bytes -= block->capacity;
    resident_bytes -= block->resident;
    firm_bytes -= block->firm;
    atomic_store_explicit(&place->key, VACANT, memory_order_release);
    return true;
}

static bool is_warmer(const struct place *place, const struct place *other)
{
    const bool own = PEEK(place->freed_by) == &this_thread;
    return own == (PEEK(other->freed_by) == &this_thread)
               ? PEEK(place->freed_ns) > PEEK(other->freed_ns)
               : own;
}

bool shelf_take(const struct request *request, size_t least, size_t most, struct block *block)
{
    const uint64_t lowest = key_of(request, least);
    const uint64_t highest = key_of(request, most);
    const uint64_t ideal = key_of(request, request->size);
    while (!shelf_is_empty()) {
        struct place *best = NULL;
        uint64_t best_key = 0;
        uint64_t best_distance = UINT64_MAX;
        for (struct place *place = places, *end = places + places_used; place < end; place++) {
            const uint64_t key = PEEK(place->key);
            if (key < lowest || key > highest)
                continue;
            /* In pages, since a mapped block and one from the heap are rounded differently. */
            const uint64_t distance = (key > ideal ? key - ideal : ideal - key) / 4096;
            if (distance < best_distance ||
                (best && distance == best_distance && is_warmer(place, best))) {
                best = place;
                best_key = key;
                best_distance = distance;
            }
        }
        if (!best || take(best, best_key, block))
            return best != NULL;
    }
    return false;
}

bool shelf_take_oldest(int64_t before_ns, bool resident_only, struct block *block)
{
    while (!shelf_is_empty()) {
        struct place *oldest = NULL;
        uint64_t oldest_key = 0;
        int64_t oldest_ns = before_ns;
        for (struct place *place = places, *end = places + places_used; place < end; place++) {
            const uint64_t key = PEEK(place->key);
            if (key > (resident_only ? DRAINED : BUSY) && PEEK(place->freed_ns) < oldest_ns) {
                oldest = place;
                oldest_key = key;
                oldest_ns = PEEK(place->freed_ns);
            }
        }
        if (!oldest || take(oldest, oldest_key, block))
            return oldest != NULL;
    }
    return false;
}

bool shelf_is_empty(void)
{
    return capacity_bytes == 0;
}

size_t shelf_capacity_bytes(void)
{
    return capacity_bytes;
}

size_t shelf_resident_bytes(void)
{
    return resident_bytes;
}

size_t shelf_firm_bytes(void)
{
    return firm_bytes;
}
