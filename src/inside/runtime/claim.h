/* Hash tables in memory that several processes share, without locks. A free slot holds 0. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_CLAIM_H
#define GEMMFAULT_INSIDE_RUNTIME_CLAIM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* Whether the slot is this hash's. *claimed tells if this call made it so. */
static inline bool claim(_Atomic uint64_t *slot, uint64_t hash, bool *claimed)
{
    uint64_t found = atomic_load_explicit(slot, memory_order_relaxed);
    *claimed = !found && atomic_compare_exchange_strong(slot, &found, hash);
    return *claimed || found == hash;
}

#endif
