/*
 * The contend experiment counts the calls of concurrent *callers*, each of which takes buffers from
 * one pool and does some *work*. Every caller is counted over the same time.
 */
#ifndef GEMMFAULT_LAB_CONTEND_CONTEND_H
#define GEMMFAULT_LAB_CONTEND_CONTEND_H

#include "blas/blas.h"
#include "engine/experiment.h"
#include "lab/alloc/allocator.h"
#include "lab/measure/callers.h"

extern const struct experiment experiment_contend;

/* work.c: What a caller of the contend experiment does in each call. */

struct work_state {
    struct pool *pool; /* NULL for work that uses the library's own allocator. */
    struct blas blas;
    struct shape shape;
    size_t hold, keep;
};

struct work {
    const char *name;
    bool uses_pool, uses_blas;
    bool (*loop)(void *work_state, struct caller *caller);
};

/* NULL past the last. */
const char *work_name(size_t index);
/* NULL if there is none of that name. */
const struct work *work_find(const char *name);

#endif
