/* Makes sense of a BLAS call's arguments, without ever changing them. */
#ifndef GEMMFAULT_INSIDE_HOOKS_CALL_H
#define GEMMFAULT_INSIDE_HOOKS_CALL_H

#include "inside/hooks/hooks.h"
#include "inside/shared/call_ledger.h"
#include "sys/bare/region.h"

struct call {
    struct call_shape shape;
    struct region output;
    bool writes; /* Not an empty call, or one that leaves C as it is. */
};

static inline void *word_address(register_word argument)
{
    return (void *)argument; // NOLINT(performance-no-int-to-ptr)
}

/* The part of an integer argument that is there at either width. */
static inline int32_t word_low_half(register_word argument, bool by_reference)
{
    return by_reference ? *(const int32_t *)word_address(argument) : (int32_t)argument;
}

static inline size_t call_element_bytes(char type)
{
    return type == 's' ? 4 : type == 'z' ? 16 : 8;
}

/*
 * `arguments` stand in the order of `enum argument`, with every scalar by address. None is read
 * unless the width of the library's integers is known. False if the library is going to reject the
 * call.
 */
bool call_understand(const struct binding *binding, register_word order,
                     const register_word *arguments, struct call *call);
/* Of a few pages spread over the output, the share that a write would fault on. */
double call_fresh_share(const struct call *call);

#endif
