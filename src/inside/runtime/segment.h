/* A library's end of the memory that it shares with a command. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_SEGMENT_H
#define GEMMFAULT_INSIDE_RUNTIME_SEGMENT_H

#include "inside/shared/segment.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Maps it, if the variable names one that has that size and starts with that number. Else NULL. */
void *shared_attach(const char *variable, size_t bytes, uint64_t magic);
/*
 * How many places of a table in it this process is to use. Under a small limit on address space
 * that is only the first `few`, and the others are unmapped.
 */
size_t shared_places(void *table, size_t places, size_t few, size_t place_bytes);

/* NULL unless a fix command is listening. */
extern struct tally *tally __attribute__((visibility("hidden")));

void tally_attach(void);

/* Hash tables in memory that several processes share, without locks. A free slot holds 0. */

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* Whether the slot is this hash's. *is_new tells if this call made it so. */
static inline bool slot_take(_Atomic uint64_t *slot, uint64_t hash, bool *is_new)
{
    uint64_t found = atomic_load_explicit(slot, memory_order_relaxed);
    *is_new = !found && atomic_compare_exchange_strong(slot, &found, hash);
    return *is_new || found == hash;
}

#endif
