/* A fixed stock of functions that stand in for BLAS routines, each for one binding at a time. */
#ifndef GEMMFAULT_PRELOAD_HOOKS_H
#define GEMMFAULT_PRELOAD_HOOKS_H

#include "preload/binding.h"

/* A routine has one signature in Fortran, and three in CBLAS, by the way that it takes scalars. */
enum signature { FORTRAN, CBLAS_FLOAT, CBLAS_DOUBLE, CBLAS_COMPLEX, SIGNATURES };
enum { HOOKS_OF_A_SIGNATURE = 64, HOOKS = ROUTINE_COUNT * SIGNATURES * HOOKS_OF_A_SIGNATURE };

extern struct binding hook_bindings[HOOKS] __attribute__((visibility("hidden")));

/* A free binding whose `hook` has the symbol's signature, or NULL. Setting `symbol` claims it. */
struct binding *hook_take(const struct symbol *symbol);

#endif
