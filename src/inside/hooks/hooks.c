#include "inside/hooks/hooks.h"

#include "inside/hooks/watch.h"

static struct binding hook_bindings[HOOKS];
struct binding *_Atomic used_bindings[HOOKS + 1];
static size_t used_count;
static _Atomic uintptr_t lowest_used = UINTPTR_MAX, highest_used;

/* Without asking the library for its width, which a program of only small calls is then spared. */
static inline bool of_interest(const struct binding *binding, register_word rows,
                               register_word columns, bool by_reference)
{
    const int64_t least = binding->least_elements;
    return least == 0 || (least != INT64_MAX && (int64_t)word_low_half(rows, by_reference) *
                                                        word_low_half(columns, by_reference) >=
                                                    least);
}

#define VALUE(name) name
#define BY_VALUE(name) [ARGUMENT_##name] = name
#define BY_ADDRESS(name) [ARGUMENT_##name] = (register_word)&name

#define PARAMETERS_FORTRAN(...) ARGUMENTS(WORD_PARAMETER, WORD_PARAMETER, __VA_ARGS__)
#define PARAMETERS_FORTRAN_COMPLEX PARAMETERS_FORTRAN
#define PARAMETERS_CBLAS_FLOAT(...)                                                                \
    register_word order, ARGUMENTS(WORD_PARAMETER, FLOAT_PARAMETER, __VA_ARGS__)
#define PARAMETERS_CBLAS_DOUBLE(...)                                                               \
    register_word order, ARGUMENTS(WORD_PARAMETER, DOUBLE_PARAMETER, __VA_ARGS__)
#define PARAMETERS_CBLAS_COMPLEX(...) register_word order, PARAMETERS_FORTRAN(__VA_ARGS__)
#define VALUES(...) ARGUMENTS(VALUE, VALUE, __VA_ARGS__)

/*
 * Fortran callers add the lengths of the strings and C callers do not, so a hook never reads them,
 * and always gives the library lengths of 1. The result register is passed back, since a library
 * that f2c translated returns a status in it.
 */
#define FORWARD_FORTRAN(signature, ...)                                                            \
    ((register_word(*)(PARAMETERS_FORTRAN(__VA_ARGS__), LENGTH_PARAMETERS))binding->target)(       \
        VALUES(__VA_ARGS__), LENGTHS)
#define FORWARD_CBLAS(signature, ...)                                                              \
    ((register_word(*)(PARAMETERS_##signature(__VA_ARGS__)))binding->target)(order,                \
                                                                             VALUES(__VA_ARGS__))
#define ORDER_FORTRAN CBLAS_COLUMN_MAJOR
#define ORDER_CBLAS order
#define PASS_FORTRAN(...) VALUES(__VA_ARGS__)
#define PASS_CBLAS(...) order, VALUES(__VA_ARGS__)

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

/*
 * A hook only forwards a small call. For others it adds its binding, and the rest is shared. The
 * size of a batch is never read here, since a batch is either always of interest or never.
 */
#define DEFINE_HOOK(number, signature, form, name, columns, ...)                                   \
    static register_word name##_##signature##_##number(PARAMETERS_##signature(__VA_ARGS__))        \
    {                                                                                              \
        struct binding *binding =                                                                  \
            &hook_bindings[FIRST_BINDING(ROUTINE_##name, signature) + number];                     \
        if (of_interest(binding, n, columns, signature <= FORTRAN_COMPLEX))                        \
            return name##_##signature(PASS_##form(__VA_ARGS__), binding);                          \
        return FORWARD_##form(signature, __VA_ARGS__);                                             \
    }
#define DEFINE_HOOKS(signature, form, BY, name, columns, ...)                                      \
    __attribute__((noinline)) static register_word name##_##signature(                             \
        PARAMETERS_##signature(__VA_ARGS__), struct binding *binding)                              \
    {                                                                                              \
        const register_word arguments[ARGUMENT_KINDS] = {ARGUMENTS(BY_VALUE, BY, __VA_ARGS__)};    \
        struct watch watch;                                                                        \
        const bool watched = watch_begin(&watch, binding, ORDER_##form, arguments);                \
        const register_word result = FORWARD_##form(signature, __VA_ARGS__);                       \
        if (watched)                                                                               \
            watch_end(&watch, binding);                                                            \
        return result;                                                                             \
    }                                                                                              \
    EACH_HOOK(DEFINE_HOOK, signature, form, name, columns, __VA_ARGS__)
#define LIST_HOOK(number, name, signature) (routine) name##_##signature##_##number,
#define LIST_HOOKS(signature, form, BY, name)                                                      \
    [ROUTINE_##name][signature] = {EACH_HOOK(LIST_HOOK, name, signature)},

#define EACH_SIGNATURE(X, ...)                                                                     \
    X(FORTRAN, FORTRAN, BY_VALUE, __VA_ARGS__)                                                     \
    X(FORTRAN_COMPLEX, FORTRAN, BY_VALUE, __VA_ARGS__)                                             \
    X(CBLAS_FLOAT, CBLAS, BY_ADDRESS, __VA_ARGS__)                                                 \
    X(CBLAS_DOUBLE, CBLAS, BY_ADDRESS, __VA_ARGS__)                                                \
    X(CBLAS_COMPLEX, CBLAS, BY_VALUE, __VA_ARGS__)
#define DEFINE_ROUTINE(name, capitals, ...) EACH_SIGNATURE(DEFINE_HOOKS, name, __VA_ARGS__)
#define LIST_ROUTINE(name, ...) EACH_SIGNATURE(LIST_HOOKS, name)

EACH_ROUTINE(DEFINE_ROUTINE)

static const routine hooks[ROUTINE_COUNT][SIGNATURES][HOOKS_OF_A_SIGNATURE] = {
    EACH_ROUTINE(LIST_ROUTINE)};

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
        if (bindings[i].symbol)
            continue;
        if (!bindings[i].hook) {
            bindings[i].hook = hooks[symbol->routine][signature][i];
            const uintptr_t address = (uintptr_t)bindings[i].hook;
            lowest_used = address < lowest_used ? address : lowest_used;
            highest_used = address > highest_used ? address : highest_used;
            used_bindings[used_count++] = &bindings[i];
        }
        return &bindings[i];
    }
    return NULL;
}

const struct binding *binding_of_hook(uintptr_t address)
{
    if (address < lowest_used || address > highest_used)
        return NULL;
    for (struct binding *_Atomic *used = used_bindings; *used; used++)
        if ((*used)->symbol && (uintptr_t)(*used)->hook == address)
            return *used;
    return NULL;
}
