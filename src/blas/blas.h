/*
 * A *BLAS* is a library that is loaded at run time, a *spelling* is how it names its routines, and
 * a *shape* describes one product. Only a child loads one, never the process that schedules trials,
 * and it is never unloaded.
 */
#ifndef GEMMFAULT_BLAS_BLAS_H
#define GEMMFAULT_BLAS_BLAS_H

#include "base/error.h"
#include "blas/bare/spelling.h"
#include "blas/shape.h"

struct blas {
    void *library;
    const struct spelling *spelling;
    routine routines[ROUTINE_COUNT]; /* Of the type that it was loaded for. It has gemm. */
    size_t threads;                  /* In force; 0 if that cannot be established. */
};

/* Those that set the thread count of one library or another. Ends with NULL. */
extern const char *const blas_thread_variables[];

/*
 * `threads` of 0 leaves the choice to the library and the environment. The library may settle on
 * fewer than were asked for. Describes it in the `blas_` fields and `threads_used` of `sample`.
 */
bool blas_load(struct blas *blas, const char *name, char type, size_t threads, json_t *sample,
               struct error *error);
bool blas_can_call(const struct blas *blas, const struct shape *shape, struct error *error);
/* A routine that works in place gets a copy of B in C first, as it would in a program. */
void blas_call(const struct blas *blas, const struct shape *asked, const void *a, const void *b,
               void *c);
/* Address space that a BLAS may map for itself, as OpenBLAS does, without using it all. */
double blas_address_space(size_t threads);
/* Fails unless that much more can be mapped. OpenBLAS 0.3.21 would retry for ever. */
bool blas_check_room(double bytes, struct error *error);

/* Sets the `blas_` fields and `threads_used`. What the library does not tell is left unset. */
void blas_identify(const struct blas *blas, json_t *sample);

#endif
