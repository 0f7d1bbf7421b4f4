/*
 * How libraries spell their routines, and how wide their integers are. Part of the preloaded
 * library too, so it needs libc alone.
 *
 * Integers are always passed as 64 bits. On the little-endian 64-bit ABIs that configure accepts,
 * a library with 32-bit integers reads the low half, by value or through a pointer.
 */
#ifndef GEMMFAULT_BLAS_BARE_SPELLING_H
#define GEMMFAULT_BLAS_BARE_SPELLING_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct spelling {
    const char *prefix;
    const char *suffix;
    bool fortran; /* Arguments by reference, column-major. */
};

/* X(prefix, suffix, context) for each known spelling, the usual one first. */
// clang-format off
#define CBLAS_SPELLINGS(X, context)                                                                \
    X(cblas_, , context) X(cblas_, 64_, context) X(scipy_cblas_, , context)                        \
    X(scipy_cblas_, 64_, context) X(cblas_, _64, context)
#define FORTRAN_SPELLINGS(X, context)                                                              \
    X(, _, context) X(, _64_, context) X(scipy_, _, context) X(scipy_, _64_, context)              \
    X(, _64, context)
// clang-format on

enum { CBLAS_ROW_MAJOR = 101, CBLAS_COLUMN_MAJOR = 102, CBLAS_NO_TRANS = 111, CBLAS_UPPER = 121 };

/* Any function; cast it to its true type before calling. */
typedef void (*routine)(void);

/* Looks a symbol up in a library. NULL if it is not there. */
typedef routine symbol_finder(void *library, const char *symbol);

/* The finder for a handle from dlopen(). */
routine library_routine(void *library, const char *symbol);
/* `name` is a plain one, such as "dgemm". NULL if the library lacks it. */
routine spelling_find(void *library, const struct spelling *spelling, const char *name);
/* An OpenBLAS service such as "get_config", under whichever spelling the library has. */
routine openblas_routine(void *library, const char *name);
routine openblas_routine_by(symbol_finder *find, void *library, const char *name);
/* Whether that text is in one of the read-only segments of a loaded object, up to a size. */
bool segments_hold_text(const struct dl_phdr_info *object, const char *text, size_t bytes_most);
/*
 * The width of a library's integers, 32 or 64, from a call of its ddot that is harmless at either.
 * 0 if it cannot be established, or `ddot` is NULL.
 */
int ddot_integer_bits(routine ddot, bool fortran);

enum { BLIS_LOOPS = 5 };
#define BLIS_THREADS_VARIABLE "BLIS_NUM_THREADS"
#define FLEXIBLAS_THREADS_GETTER "flexiblas_get_num_threads"

/* How a library tells its thread count. Each may be NULL. */
struct thread_getters {
    routine total;
    routine blis_total, blis_loops[BLIS_LOOPS];
    bool from_environment; /* It is BLIS, and has none of those. */
};

struct thread_getters thread_getters_find(symbol_finder *find, void *library);
/* The threads that the library says it will use; 0 if it has no way to say. */
int64_t thread_getters_count(const struct thread_getters *getters);

#endif
