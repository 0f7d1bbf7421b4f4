/*
 * A *routine* is a product that the hooks observe and the lab can call. All that is known of one
 * follows from its *arguments*, which are named for what they mean. Like all in a folder named
 * bare, this needs libc alone.
 */
#ifndef GEMMFAULT_BLAS_BARE_ROUTINES_H
#define GEMMFAULT_BLAS_BARE_ROUTINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * X(name, NAME, the argument that counts columns, the arguments of the Fortran form). The CBLAS
 * form has the storage order before those, and takes each S by value if it is real. A W is a word.
 *
 * The output is always c. With `side`, A is square and stands on that side: symmetric, or with
 * `diag` triangular. Otherwise `uplo` means that C is square, and only that triangle is written.
 * Without `beta`, C is also the other operand, and without `b` that is the transpose of A. With
 * `step_c`, B and C are vectors, and n and m are A's. With `count` it is a batch, and with `sizes`
 * one of groups, in which every other argument is an array.
 *
 * The gemmt of OpenBLAS 0.3.22 and 0.3.23 takes one argument more, so a spare one is passed on.
 */
// clang-format off
#define EACH_ROUTINE(X)                                                                            \
    X(gemm, GEMM, m, W(trans_a), W(trans_b), W(n), W(m), W(k), S(alpha), W(a), W(lda), W(b),       \
      W(ldb), S(beta), W(c), W(ldc))                                                               \
    X(syrk, SYRK, n, W(uplo), W(trans_a), W(n), W(k), S(alpha), W(a), W(lda), S(beta), W(c),       \
      W(ldc))                                                                                      \
    X(symm, SYMM, m, W(side), W(uplo), W(n), W(m), S(alpha), W(a), W(lda), W(b), W(ldb), S(beta),  \
      W(c), W(ldc))                                                                                \
    X(trmm, TRMM, m, W(side), W(uplo), W(trans_a), W(diag), W(n), W(m), S(alpha), W(a), W(lda),    \
      W(c), W(ldc))                                                                                \
    X(gemv, GEMV, m, W(trans_a), W(n), W(m), S(alpha), W(a), W(lda), W(b), W(step_b), S(beta),     \
      W(c), W(step_c))                                                                             \
    X(gemmt, GEMMT, n, W(uplo), W(trans_a), W(trans_b), W(n), W(k), S(alpha), W(a), W(lda), W(b),  \
      W(ldb), S(beta), W(c), W(ldc), W(spare))                                                     \
    X(gemm_batch, GEMM_BATCH, m, W(trans_a), W(trans_b), W(n), W(m), W(k), W(alpha), W(a), W(lda), \
      W(b), W(ldb), W(beta), W(c), W(ldc), W(count), W(sizes))                                     \
    X(gemm_batch_strided, GEMM_BATCH_STRIDED, m, W(trans_a), W(trans_b), W(n), W(m), W(k),         \
      S(alpha), W(a), W(lda), W(stride_a), W(b), W(ldb), W(stride_b), S(beta), W(c), W(ldc),       \
      W(stride_c), W(count))

enum argument {
    ARGUMENT_side, ARGUMENT_uplo, ARGUMENT_trans_a, ARGUMENT_trans_b, ARGUMENT_diag, ARGUMENT_n,
    ARGUMENT_m, ARGUMENT_k, ARGUMENT_alpha, ARGUMENT_beta, ARGUMENT_a, ARGUMENT_b, ARGUMENT_c,
    ARGUMENT_lda, ARGUMENT_ldb, ARGUMENT_ldc, ARGUMENT_step_b, ARGUMENT_step_c, ARGUMENT_stride_a,
    ARGUMENT_stride_b, ARGUMENT_stride_c, ARGUMENT_count, ARGUMENT_sizes, ARGUMENT_spare,
    ARGUMENT_KINDS
};

/* The arguments of a row, 9 to 17 of them, with commas: each is word(name) or scalar(name). */
#define ARGUMENTS(word, scalar, ...)                                                               \
    SEVENTEEN(word, scalar, __VA_ARGS__, END, END, END, END, END, END, END, END, END)
#define SEVENTEEN(w, s, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...)                    \
    AS(w, s, TAG_##a) THEN(w, s, b) THEN(w, s, c) THEN(w, s, d) THEN(w, s, e) THEN(w, s, f)        \
    THEN(w, s, g) THEN(w, s, h) THEN(w, s, i) THEN(w, s, j) THEN(w, s, k) THEN(w, s, l)            \
    THEN(w, s, m) THEN(w, s, n) THEN(w, s, o) THEN(w, s, p) THEN(w, s, q)
// clang-format on
#define THEN(w, s, argument) COMMA_##argument AS(w, s, TAG_##argument)
#define COMMA_W(name) ,
#define COMMA_S(name) ,
#define COMMA_END
#define TAG_W(name) WORD, name
#define TAG_S(name) SCALAR, name
#define TAG_END END, none
#define AS(w, s, ...) AS_TAGGED(w, s, __VA_ARGS__)
#define AS_TAGGED(w, s, tag, name) AS_##tag(w, s, name)
#define AS_WORD(w, s, name) w(name)
#define AS_SCALAR(w, s, name) s(name)
#define AS_END(w, s, name)

/* An argument as a whole register: an address, or an integer of which half may be meaningless. */
typedef intptr_t register_word;

/* For ARGUMENTS, to make the parameters of a function. */
#define WORD_PARAMETER(name) register_word name
#define FLOAT_PARAMETER(name) float name
#define DOUBLE_PARAMETER(name) double name
/* A Fortran routine may expect the length of each letter after the arguments. Four is the most. */
#define LENGTH_PARAMETERS size_t, size_t, size_t, size_t
#define LENGTHS 1, 1, 1, 1

/* The letters that an argument up to `diag` takes in Fortran, in the order of their CBLAS codes. */
static inline const char *option_letters(enum argument argument)
{
    static const char letters[][4] = {"LR", "UL", "NTC", "NTC", "NU"};
    return letters[argument];
}

static inline int option_first_code(enum argument argument)
{
    static const uint8_t codes[] = {141, 121, 111, 111, 131};
    return codes[argument];
}

/* 0 for a letter that the argument does not take. */
static inline int option_code(enum argument argument, char letter)
{
    for (int i = 0; option_letters(argument)[i]; i++)
        if (option_letters(argument)[i] == (letter & ~' '))
            return option_first_code(argument) + i;
    return 0;
}

#define ROUTINE_ID(name, ...) ROUTINE_##name,
enum routine_id { EACH_ROUTINE(ROUTINE_ID) ROUTINE_COUNT };

struct routine_layout {
    const char *name; /* Without the letter of its type. */
    bool takes[ARGUMENT_KINDS];
};

extern const struct routine_layout routine_layouts[ROUTINE_COUNT];

static inline bool routine_takes(enum routine_id id, enum argument argument)
{
    return routine_layouts[id].takes[argument];
}

static inline bool routine_writes_triangle(enum routine_id id)
{
    return routine_takes(id, ARGUMENT_uplo) && !routine_takes(id, ARGUMENT_side);
}

#endif
