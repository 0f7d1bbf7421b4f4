/* What a caller of the contend experiment does in each call. */
#ifndef GEMMFAULT_LAB_CONTEND_WORK_H
#define GEMMFAULT_LAB_CONTEND_WORK_H

#include "blas/blas.h"
#include "lab/alloc/allocator.h"
#include "lab/measure/callers.h"

struct workplace {
    struct pool *pool; /* NULL for work that uses the library's own allocator. */
    struct blas blas;
    struct shape shape;
    size_t hold, keep;
};

struct work {
    const char *name;
    bool uses_pool, uses_blas;
    bool (*loop)(void *workplace, struct caller *caller);
};

/* NULL past the last. */
const char *work_name(size_t index);
/* NULL if there is none of that name. */
const struct work *work_find(const char *name);

#endif
