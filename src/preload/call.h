/* Makes sense of a BLAS call's arguments, without ever changing them. */
#ifndef GEMMFAULT_PRELOAD_CALL_H
#define GEMMFAULT_PRELOAD_CALL_H

#include "preload/ledger.h"
#include "preload/route.h"
#include "sys/region.h"

/* In CBLAS's terms and order. Integers are whole registers, of which half may be meaningless. */
struct arguments {
    int order, trans_a, trans_b; /* For syrk, trans_b holds uplo. */
    int64_t rows, columns, k, lda, ldb, ldc;
    const void *alpha, *beta;
    void *c;
    bool syrk;
};

struct call {
    struct call_shape shape;
    struct region output;
    bool from_diagonal; /* For syrk: each line is written from the diagonal on, and not up to it. */
    bool writes;        /* Not an empty call, or one that leaves C as it is. */
};

static inline int64_t call_integer(const struct route *route, int64_t whole)
{
    return route->integer_bits == 64 ? whole : (int32_t)whole;
}

static inline size_t call_element_bytes(char type)
{
    return type == 's' ? 4 : type == 'z' ? 16 : 8;
}

/* Reads only what the library would: nothing, if its width is unknown. */
static inline int64_t call_integer_at(const struct route *route, const void *at)
{
    return route->integer_bits == 64   ? *(const int64_t *)at
           : route->integer_bits == 32 ? *(const int32_t *)at
                                       : 0;
}

/* CBLAS's code for a Fortran option such as 'N' or 'u'; 0 if it is none. */
int call_option(char letter);
/* False if the library is going to reject the call. */
bool call_understand(const struct hook *hook, const struct route *route,
                     const struct arguments *given, struct call *call);
/* Of a few pages spread over the output, the share that a write would fault on. */
double call_fresh_share(const struct call *call);

#endif
