/*
 * The exported symbols: gemm and syrk of each type under every known spelling. A hook forwards its
 * arguments whole, so it is right whatever the width of the library's integers.
 */
#include "preload/watch.h"

#define EXPORTED __attribute__((visibility("default")))

/* A CBLAS routine takes real scalars by value and complex ones by address. */
#define SCALAR_s float
#define SCALAR_d double
#define SCALAR_c const void *
#define SCALAR_z const void *
#define ADDRESS_s &
#define ADDRESS_d &
#define ADDRESS_c
#define ADDRESS_z
enum { LETTER_s = 's', LETTER_d = 'd', LETTER_c = 'c', LETTER_z = 'z' };

static inline bool of_interest(const struct hook *hook, const struct route *route, int64_t rows,
                               int64_t columns)
{
    const double elements =
        (double)call_integer(route, rows) * (double)call_integer(route, columns);
    return watch_min_bytes == 0 ||
           elements * (double)call_element_bytes(hook->type) >= watch_min_bytes;
}

/*
 * Fortran callers add the lengths of the two strings and C callers do not, so a hook never reads
 * them, and always gives the library lengths of 1.
 */
#define CALL_CBLAS(...) (__VA_ARGS__)
#define CALL_FORTRAN(...) (__VA_ARGS__, 1, 1)
#define TYPE_CBLAS(...) (__VA_ARGS__)
#define TYPE_FORTRAN(...) (__VA_ARGS__, size_t, size_t)
enum { CBLAS, FORTRAN };

#define HOOK(name, prefix, suffix, form, letter, parameters, forwarded, rows, columns, ...)        \
    EXPORTED void name parameters;                                                                 \
    void name parameters                                                                           \
    {                                                                                              \
        static struct hook hook = {#name, {#prefix, #suffix, form}, LETTER_##letter, NULL};        \
        const struct route *route = route_find(&hook, __builtin_return_address(0));                \
        struct watch watch;                                                                        \
        const bool watched = of_interest(&hook, route, rows, columns) &&                           \
                             watch_begin(&watch, &hook, route, &(struct arguments){__VA_ARGS__});  \
        ((void(*) TYPE_##form parameters)route->target) CALL_##form forwarded;                     \
        if (watched)                                                                               \
            watch_end(&watch, route);                                                              \
    }

#define CBLAS_GEMM(prefix, suffix, t)                                                              \
    HOOK(prefix##t##gemm##suffix, prefix, suffix, CBLAS, t,                                        \
         (int order, int ta, int tb, int64_t m, int64_t n, int64_t k, SCALAR_##t alpha,            \
          const void *a, int64_t lda, const void *b, int64_t ldb, SCALAR_##t beta, void *c,        \
          int64_t ldc),                                                                            \
         (order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), m, n, order, ta, tb, m, n, \
         k, lda, ldb, ldc, ADDRESS_##t alpha, ADDRESS_##t beta, c, false)

#define CBLAS_SYRK(prefix, suffix, t)                                                              \
    HOOK(prefix##t##syrk##suffix, prefix, suffix, CBLAS, t,                                        \
         (int order, int uplo, int trans, int64_t n, int64_t k, SCALAR_##t alpha, const void *a,   \
          int64_t lda, SCALAR_##t beta, void *c, int64_t ldc),                                     \
         (order, uplo, trans, n, k, alpha, a, lda, beta, c, ldc), n, n, order, trans, uplo, n, n,  \
         k, lda, lda, ldc, ADDRESS_##t alpha, ADDRESS_##t beta, c, true)

#define AT(pointer) call_integer_at(route, pointer)

#define FORTRAN_GEMM(prefix, suffix, t)                                                            \
    HOOK(prefix##t##gemm##suffix, prefix, suffix, FORTRAN, t,                                      \
         (const char *ta, const char *tb, const void *m, const void *n, const void *k,             \
          const void *alpha, const void *a, const void *lda, const void *b, const void *ldb,       \
          const void *beta, void *c, const void *ldc),                                             \
         (ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), AT(m), AT(n), CBLAS_COLUMN_MAJOR, \
         call_option(*ta), call_option(*tb), AT(m), AT(n), AT(k), AT(lda), AT(ldb), AT(ldc),       \
         alpha, beta, c, false)

#define FORTRAN_SYRK(prefix, suffix, t)                                                            \
    HOOK(prefix##t##syrk##suffix, prefix, suffix, FORTRAN, t,                                      \
         (const char *uplo, const char *trans, const void *n, const void *k, const void *alpha,    \
          const void *a, const void *lda, const void *beta, void *c, const void *ldc),             \
         (uplo, trans, n, k, alpha, a, lda, beta, c, ldc), AT(n), AT(n), CBLAS_COLUMN_MAJOR,       \
         call_option(*trans), call_option(*uplo), AT(n), AT(n), AT(k), AT(lda), AT(lda), AT(ldc),  \
         alpha, beta, c, true)

#define EACH_TYPE(define, prefix, suffix)                                                          \
    define(prefix, suffix, s) define(prefix, suffix, d) define(prefix, suffix, c)                  \
        define(prefix, suffix, z)
#define CBLAS_HOOKS(prefix, suffix)                                                                \
    EACH_TYPE(CBLAS_GEMM, prefix, suffix) EACH_TYPE(CBLAS_SYRK, prefix, suffix)
#define FORTRAN_HOOKS(prefix, suffix)                                                              \
    EACH_TYPE(FORTRAN_GEMM, prefix, suffix) EACH_TYPE(FORTRAN_SYRK, prefix, suffix)

CBLAS_SPELLINGS(CBLAS_HOOKS)
FORTRAN_SPELLINGS(FORTRAN_HOOKS)
