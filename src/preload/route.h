/*
 * Finds the routine that a caller would have reached without this library. That depends on the
 * caller: two private BLAS libraries in one process define the same names.
 */
#ifndef GEMMFAULT_PRELOAD_ROUTE_H
#define GEMMFAULT_PRELOAD_ROUTE_H

#include "blas/spelling.h"

#include <stdatomic.h>
#include <stddef.h>

struct route {
    uintptr_t caller_start, caller_bytes; /* The calling object's addresses. */
    routine target;
    void *library; /* The handle of the object that defines it. */
    int integer_bits;
    uint8_t ledger_library;
    struct route *next;
};

struct hook {
    const char *symbol;
    struct spelling spelling;
    char type;
    _Atomic(struct route *) routes;
};

/* Ends the process, as the loader would have, if nothing defines the symbol. */
const struct route *route_discover(struct hook *hook, void *caller)
    __attribute__((returns_nonnull));

static inline const struct route *route_find(struct hook *hook, void *caller)
{
    for (const struct route *route = atomic_load_explicit(&hook->routes, memory_order_acquire);
         route; route = route->next)
        if ((uintptr_t)caller - route->caller_start < route->caller_bytes)
            return route;
    return route_discover(hook, caller);
}

#endif
