#include "inside/hooks/hooks.h"

#include "inside/hooks/watch.h"

struct binding hook_bindings[HOOKS];

/* Without asking the library for its width, which a program of only small calls is then spared. */
static inline bool of_interest(const struct binding *binding, register_word rows,
                               register_word columns, bool by_reference)
{
    const int64_t least = binding->least_elements;
    return least == 0 || (least != INT64_MAX && (int64_t)word_low_half(rows, by_reference) *
                                                        word_low_half(columns, by_reference) >=
                                                    least);
}

/* Each routine's arguments: W for those that are forwarded as whole registers, S for scalars. */
#define ARGUMENTS_gemm(W, S)                                                                       \
    W(trans_a), W(trans_b), W(m), W(n), W(k), S(alpha), W(a), W(lda), W(b), W(ldb), S(beta), W(c), \
        W(ldc)
#define ARGUMENTS_syrk(W, S)                                                                       \
    W(uplo), W(trans), W(n), W(k), S(alpha), W(a), W(lda), S(beta), W(c), W(ldc)

/* OpenBLAS 0.3.22 and 0.3.23 take one argument more, so one more is passed on, whatever it is. */
#define ARGUMENTS_gemmt(W, S)                                                                      \
    W(uplo), W(trans_a), W(trans_b), W(n), W(k), S(alpha), W(a), W(lda), W(b), W(ldb), S(beta),    \
        W(c), W(ldc), W(spare)
#define ARGUMENTS_gemm_batch(W, S) ARGUMENTS_gemm(W, W), W(groups), W(group_sizes)
#define ARGUMENTS_gemm_batch_strided(W, S)                                                         \
    W(trans_a), W(trans_b), W(m), W(n), W(k), S(alpha), W(a), W(lda), W(stride_a), W(b), W(ldb),   \
        W(stride_b), S(beta), W(c), W(ldc), W(stride_c), W(count)

/* These are never read for a batch, which is either always of interest or never. */
#define OUTPUT_SIZE_gemm m, n
#define OUTPUT_SIZE_syrk n, n
#define OUTPUT_SIZE_gemmt n, n
#define OUTPUT_SIZE_gemm_batch m, n
#define OUTPUT_SIZE_gemm_batch_strided m, n

#define AS_WORD(name) register_word name
#define AS_FLOAT(name) float name
#define AS_DOUBLE(name) double name
#define VALUE(name) name
#define ADDRESS(name) ((register_word)&name)

#define PARAMETERS_FORTRAN(routine) ARGUMENTS_##routine(AS_WORD, AS_WORD)
#define PARAMETERS_FORTRAN_COMPLEX PARAMETERS_FORTRAN
#define PARAMETERS_CBLAS_FLOAT(routine) register_word order, ARGUMENTS_##routine(AS_WORD, AS_FLOAT)
#define PARAMETERS_CBLAS_DOUBLE(routine)                                                           \
    register_word order, ARGUMENTS_##routine(AS_WORD, AS_DOUBLE)
#define PARAMETERS_CBLAS_COMPLEX(routine) register_word order, ARGUMENTS_##routine(AS_WORD, AS_WORD)
#define VALUES(routine) ARGUMENTS_##routine(VALUE, VALUE)

/*
 * Fortran callers add the lengths of the two strings and C callers do not, so a hook never reads
 * them, and always gives the library lengths of 1. The result register is passed back, since a
 * library that f2c translated returns a status in it.
 */
#define FORWARD_FORTRAN(routine, signature)                                                        \
    ((register_word(*)(PARAMETERS_FORTRAN(routine), size_t, size_t))binding->target)(              \
        VALUES(routine), 1, 1)
#define FORWARD_CBLAS(routine, signature)                                                          \
    ((register_word(*)(PARAMETERS_##signature(routine)))binding->target)(order, VALUES(routine))
#define ORDER_FORTRAN CBLAS_COLUMN_MAJOR
#define ORDER_CBLAS order
#define PASS_FORTRAN(routine) VALUES(routine)
#define PASS_CBLAS(routine) order, VALUES(routine)

#define FIRST_BINDING(routine, signature)                                                          \
    (((routine)*SIGNATURES + (signature)) * HOOKS_OF_A_SIGNATURE)

/* X(number, ...) for each of HOOKS_OF_A_SIGNATURE numbers, which are spelt in octal. */
// clang-format off
#define EIGHT(X, n, ...)                                                                           \
    X(n##0, __VA_ARGS__) X(n##1, __VA_ARGS__) X(n##2, __VA_ARGS__) X(n##3, __VA_ARGS__)            \
    X(n##4, __VA_ARGS__) X(n##5, __VA_ARGS__) X(n##6, __VA_ARGS__) X(n##7, __VA_ARGS__)
#define EACH_HOOK(X, ...)                                                                          \
    EIGHT(X, 00, __VA_ARGS__) EIGHT(X, 01, __VA_ARGS__) EIGHT(X, 02, __VA_ARGS__)                  \
    EIGHT(X, 03, __VA_ARGS__) EIGHT(X, 04, __VA_ARGS__) EIGHT(X, 05, __VA_ARGS__)                  \
    EIGHT(X, 06, __VA_ARGS__) EIGHT(X, 07, __VA_ARGS__)
// clang-format on

/* A hook only forwards a small call. For others it adds its binding, and the rest is shared. */
#define DEFINE_HOOK(number, routine, signature, form)                                              \
    static register_word routine##_##signature##_##number(PARAMETERS_##signature(routine))         \
    {                                                                                              \
        struct binding *binding =                                                                  \
            &hook_bindings[FIRST_BINDING(ROUTINE_##routine, signature) + number];                  \
        if (of_interest(binding, OUTPUT_SIZE_##routine, signature <= FORTRAN_COMPLEX))             \
            return routine##_##signature(PASS_##form(routine), binding);                           \
        return FORWARD_##form(routine, signature);                                                 \
    }
#define DEFINE_HOOKS(routine, signature, form, SCALAR)                                             \
    __attribute__((noinline)) static register_word routine##_##signature(                          \
        PARAMETERS_##signature(routine), struct binding *binding)                                  \
    {                                                                                              \
        const register_word arguments[] = {ARGUMENTS_##routine(VALUE, SCALAR)};                    \
        struct watch watch;                                                                        \
        const bool watched = watch_begin(&watch, binding, ORDER_##form, arguments);                \
        const register_word result = FORWARD_##form(routine, signature);                           \
        if (watched)                                                                               \
            watch_end(&watch, binding);                                                            \
        return result;                                                                             \
    }                                                                                              \
    EACH_HOOK(DEFINE_HOOK, routine, signature, form)
#define LIST_HOOK(number, name, signature) (routine) name##_##signature##_##number,
#define LIST_HOOKS(name, signature, form, SCALAR)                                                  \
    [ROUTINE_##name][signature] = {EACH_HOOK(LIST_HOOK, name, signature)},

#define EACH_SIGNATURE(X, routine)                                                                 \
    X(routine, FORTRAN, FORTRAN, VALUE)                                                            \
    X(routine, FORTRAN_COMPLEX, FORTRAN, VALUE)                                                    \
    X(routine, CBLAS_FLOAT, CBLAS, ADDRESS)                                                        \
    X(routine, CBLAS_DOUBLE, CBLAS, ADDRESS)                                                       \
    X(routine, CBLAS_COMPLEX, CBLAS, VALUE)

// clang-format off
#define EACH_ROUTINE(X)                                                                            \
    EACH_SIGNATURE(X, gemm) EACH_SIGNATURE(X, syrk) EACH_SIGNATURE(X, gemmt)                       \
    EACH_SIGNATURE(X, gemm_batch) EACH_SIGNATURE(X, gemm_batch_strided)
// clang-format on

EACH_ROUTINE(DEFINE_HOOKS)

static const routine hooks[ROUTINE_COUNT][SIGNATURES][HOOKS_OF_A_SIGNATURE] = {
    EACH_ROUTINE(LIST_HOOKS)};

static enum signature signature_of(const struct symbol *symbol)
{
    if (symbol->type == 'c' || symbol->type == 'z')
        return symbol->fortran ? FORTRAN_COMPLEX : CBLAS_COMPLEX;
    if (symbol->fortran)
        return FORTRAN;
    return symbol->type == 's' ? CBLAS_FLOAT : CBLAS_DOUBLE;
}

struct binding *hook_take(const struct symbol *symbol)
{
    const enum signature signature = signature_of(symbol);
    struct binding *bindings = &hook_bindings[FIRST_BINDING(symbol->routine, signature)];
    for (size_t i = 0; i < HOOKS_OF_A_SIGNATURE; i++) {
        if (!bindings[i].symbol) {
            bindings[i].hook = hooks[symbol->routine][signature][i];
            return &bindings[i];
        }
    }
    return NULL;
}
