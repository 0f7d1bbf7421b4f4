/* A fixed stock of functions that stand in for BLAS routines, each for one binding at a time. */
#ifndef GEMMFAULT_INSIDE_HOOKS_HOOKS_H
#define GEMMFAULT_INSIDE_HOOKS_HOOKS_H

#include "inside/hooks/binding.h"

/*
 * A routine has three signatures in CBLAS, by the way that it takes scalars. The two in Fortran are
 * the same, and only double the stock, since MKL has six names for each routine.
 */
enum signature { FORTRAN, FORTRAN_COMPLEX, CBLAS_FLOAT, CBLAS_DOUBLE, CBLAS_COMPLEX, SIGNATURES };
enum { HOOKS_OF_A_SIGNATURE = 64, HOOKS = ROUTINE_COUNT * SIGNATURES * HOOKS_OF_A_SIGNATURE };

extern struct binding hook_bindings[HOOKS] __attribute__((visibility("hidden")));

/* A free binding whose `hook` has the symbol's signature, or NULL. Setting `symbol` claims it. */
struct binding *hook_take(const struct symbol *symbol);

#endif
