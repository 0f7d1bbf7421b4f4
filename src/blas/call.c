/* Calls a routine through CBLAS, or through the Fortran form where a library has only that. */
#include "blas/blas.h"

#include <string.h>

/* Each of these takes the arguments by their meaning, and the scalars by address. */
#define GIVEN(name) given[ARGUMENT_##name]
#define GIVEN_FLOAT(name) *(const float *)GIVEN(name)
#define GIVEN_DOUBLE(name) *(const double *)GIVEN(name)
#define CALL_CBLAS(PARAMETER, SCALAR, ...)                                                         \
    ((void (*)(register_word, ARGUMENTS(WORD_PARAMETER, PARAMETER, __VA_ARGS__)))target)(          \
        order, ARGUMENTS(GIVEN, SCALAR, __VA_ARGS__))
#define DEFINE_CALL(name, capitals, columns, ...)                                                  \
    static void call_##name(routine target, char type, register_word order,                        \
                            const register_word *given)                                            \
    {                                                                                              \
        if (!order)                                                                                \
            ((void (*)(ARGUMENTS(WORD_PARAMETER, WORD_PARAMETER, __VA_ARGS__),                     \
                       LENGTH_PARAMETERS))target)(ARGUMENTS(GIVEN, GIVEN, __VA_ARGS__), LENGTHS);  \
        else if (type == 's')                                                                      \
            CALL_CBLAS(FLOAT_PARAMETER, GIVEN_FLOAT, __VA_ARGS__);                                 \
        else if (type == 'd')                                                                      \
            CALL_CBLAS(DOUBLE_PARAMETER, GIVEN_DOUBLE, __VA_ARGS__);                               \
        else                                                                                       \
            CALL_CBLAS(WORD_PARAMETER, GIVEN, __VA_ARGS__);                                        \
    }
#define LIST_CALL(name, ...) call_##name,

EACH_ROUTINE(DEFINE_CALL) // NOLINT(performance-no-int-to-ptr,bugprone-branch-clone)

/* `order` is 0 for the Fortran form. */
static void (*const calls[ROUTINE_COUNT])(routine, char, register_word,
                                          const register_word *) = {EACH_ROUTINE(LIST_CALL)};

/* The same memory, read by columns: C's transpose is the product of the transposes, in reverse. */
static struct shape by_columns(struct shape shape, const void **a, const void **b)
{
    const struct shape given = shape;
    shape.row_major = false;
    shape.lower = !given.lower;
    shape.right = !given.right;
    if (!shape_takes(&shape, ARGUMENT_step_c)) {
        shape.n = given.m;
        shape.m = given.n;
    }
    if (shape_takes(&shape, ARGUMENT_trans_b)) {
        const void *first = *a;
        *a = *b;
        *b = first;
        shape.trans_a = given.trans_b;
        shape.trans_b = given.trans_a;
    } else if (!shape_takes(&shape, ARGUMENT_side)) {
        shape.trans_a = given.trans_a == 'N' ? 'T' : 'N';
    }
    return shape;
}

bool blas_can_call(const struct blas *blas, const struct shape *shape, struct error *error)
{
    const char *name = routine_layouts[shape->routine].name;
    if (!blas->routines[shape->routine])
        return UNSUPPORTED(error, "this BLAS has no %c%s", shape->type, name);
    return !(blas->spelling->fortran && shape_takes(shape, ARGUMENT_step_c) && shape->row_major &&
             shape_is_complex(shape) && shape->trans_a == 'C') ||
           UNSUPPORTED(error, "without CBLAS, %s conjugates only with --layout col", name);
}

static void copy_into_output(const struct shape *shape, const char *b, void *c)
{
    const struct region output = shape_output(shape, c);
    for (size_t line = 0; line < output.lines; line++)
        memcpy(output.base + line * output.stride, b + line * output.line_bytes, output.line_bytes);
}

void blas_call(const struct blas *blas, const struct shape *asked, const void *a, const void *b,
               void *c)
{
    if (!shape_takes(asked, ARGUMENT_beta))
        copy_into_output(asked, b, c);
    const bool fortran = blas->spelling->fortran;
    const struct shape shape = fortran && asked->row_major ? by_columns(*asked, &a, &b) : *asked;
    const bool of_a = shape_takes(&shape, ARGUMENT_step_c);
    const bool plain = shape.trans_a == 'N';
    const register_word values[ARGUMENT_KINDS] = {
        [ARGUMENT_side] = shape.right ? 'R' : 'L',
        [ARGUMENT_uplo] = shape.lower ? 'L' : 'U',
        [ARGUMENT_trans_a] = shape.trans_a,
        [ARGUMENT_trans_b] = shape.trans_b,
        [ARGUMENT_diag] = 'N',
        [ARGUMENT_n] = (register_word)(of_a && !plain ? shape.k : shape.n),
        [ARGUMENT_m] = (register_word)(!of_a   ? shape.m
                                       : plain ? shape.k
                                               : shape.n),
        [ARGUMENT_k] = (register_word)shape.k,
        [ARGUMENT_lda] = (register_word)shape_a(&shape).length,
        [ARGUMENT_ldb] = (register_word)shape_b(&shape).length,
        [ARGUMENT_ldc] = (register_word)(shape_c(&shape).length + shape.pad),
        [ARGUMENT_step_b] = 1,
        [ARGUMENT_step_c] = 1,
    };
    register_word given[ARGUMENT_KINDS];
    for (enum argument at = ARGUMENT_side; at < ARGUMENT_KINDS; at++)
        given[at] = fortran               ? (register_word)&values[at]
                    : at <= ARGUMENT_diag ? option_code(at, (char)values[at])
                                          : values[at];
    const float singles[] = {1, 0, (float)shape.beta, 0};
    const double doubles[] = {1, 0, shape.beta, 0};
    const bool single = shape_is_single(&shape);
    GIVEN(alpha) = single ? (register_word)singles : (register_word)doubles;
    GIVEN(beta) = single ? (register_word)(singles + 2) : (register_word)(doubles + 2);
    GIVEN(a) = (register_word)a;
    GIVEN(b) = (register_word)b;
    GIVEN(c) = (register_word)c;
    const int order = shape.row_major ? CBLAS_ROW_MAJOR : CBLAS_COLUMN_MAJOR;
    calls[shape.routine](blas->routines[shape.routine], shape.type, fortran ? 0 : order, given);
}
