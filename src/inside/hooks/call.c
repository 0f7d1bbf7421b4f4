#include "inside/hooks/call.h"

#include "sys/bare/residency.h"

/* A complex scalar is told by its real part, unless only the other is not 0. */
static double scalar(char type, const void *at, bool *is_real)
{
    const bool single = type == 's' || type == 'c';
    const double real = single ? (double)*(const float *)at : *(const double *)at;
    const double imaginary = type == 'c'   ? (double)((const float *)at)[1]
                             : type == 'z' ? ((const double *)at)[1]
                                           : 0;
    *is_real = imaginary == 0;
    return real != 0 ? real : imaginary + 0.0;
}

static bool fits(int64_t leading, bool row_major, char trans, int64_t rows, int64_t columns)
{
    return leading >= (row_major == (trans == 'N') ? columns : rows);
}

/* A call's arguments, and how to read them. */
struct argument_list {
    const register_word *arguments;
    const bool *takes;
    bool fortran, by_reference, wide;
};

/* Its first letter if the routine lacks the argument, and 0 if the value is none that it takes. */
static inline char option_at(struct argument_list from, enum argument place)
{
    const char *letters = option_letters(place);
    if (!from.takes[place])
        return *letters;
    const register_word argument = from.arguments[place];
    const int code = from.fortran ? option_code(place, *(const char *)word_address(argument))
                                  : word_low_half(argument, from.by_reference);
    const unsigned index = (unsigned)code - (unsigned)option_first_code(place);
    return (char)(index < 3 ? letters[index] : '\0');
}

static inline int64_t integer_at(struct argument_list from, enum argument place)
{
    const register_word argument = from.arguments[place];
    if (!from.wide)
        return word_low_half(argument, from.by_reference);
    return from.by_reference ? *(const int64_t *)word_address(argument) : argument;
}

/* False if an option has a value that the routine does not take. */
static bool read_options(struct argument_list from, register_word order, struct call_shape *shape)
{
    const char side = option_at(from, ARGUMENT_side);
    const char uplo = option_at(from, ARGUMENT_uplo);
    shape->right = side == 'R';
    shape->lower = uplo == 'L';
    shape->row_major = (int)order == CBLAS_ROW_MAJOR;
    shape->trans_a = option_at(from, ARGUMENT_trans_a);
    if (from.takes[ARGUMENT_b] || !from.takes[ARGUMENT_beta])
        shape->trans_b = option_at(from, ARGUMENT_trans_b);
    else if (shape->trans_a != 'C' || shape->type == 's' || shape->type == 'd')
        shape->trans_b = shape->trans_a == 'N' ? 'T' : 'N';
    return (shape->row_major || (int)order == CBLAS_COLUMN_MAJOR) && shape->trans_a &&
           shape->trans_b && side && uplo && option_at(from, ARGUMENT_diag);
}

/* These two are false if the sizes do not go together. */
static bool read_vector(struct argument_list from, struct call *call)
{
    struct call_shape *shape = &call->shape;
    const int64_t rows = integer_at(from, ARGUMENT_n);
    const int64_t columns = integer_at(from, ARGUMENT_m);
    const int64_t step = integer_at(from, ARGUMENT_step_c);
    shape->n = shape->trans_a == 'N' ? rows : columns;
    shape->k = shape->trans_a == 'N' ? columns : rows;
    shape->m = 1;
    /* With a negative step it is the same memory. With nothing to sum, none of it is written. */
    const size_t element = call_element_bytes(shape->type);
    const size_t stride = (step < 0 ? -(size_t)step : (size_t)step) * element;
    const size_t count = shape->k ? (size_t)shape->n : 0;
    call->output = stride == element ? (struct region){NULL, 1, count * element, count * element}
                                     : (struct region){NULL, count, element, stride};
    return (rows | columns) >= 0 && stride && integer_at(from, ARGUMENT_step_b) &&
           fits(integer_at(from, ARGUMENT_lda), shape->row_major, 'N', rows, columns);
}

static bool read_matrix(struct argument_list from, struct call *call)
{
    struct call_shape *shape = &call->shape;
    const bool square_a = from.takes[ARGUMENT_side];
    const int64_t n = shape->n = integer_at(from, ARGUMENT_n);
    const int64_t m = shape->m = from.takes[ARGUMENT_m] ? integer_at(from, ARGUMENT_m) : n;
    const int64_t k = shape->k = !square_a ? integer_at(from, ARGUMENT_k) : shape->right ? m : n;
    const int64_t ldc = integer_at(from, ARGUMENT_ldc);
    if ((n | m | k) < 0 ||
        !fits(integer_at(from, ARGUMENT_lda), shape->row_major, shape->trans_a, square_a ? k : n,
              k) ||
        (from.takes[ARGUMENT_ldb] && !fits(integer_at(from, ARGUMENT_ldb), shape->row_major,
                                           shape->trans_b, square_a ? n : k, m)) ||
        !fits(ldc, shape->row_major, 'N', n, m))
        return false;
    const int64_t length = shape->row_major ? m : n;
    const size_t element = call_element_bytes(shape->type);
    shape->pad = ldc - length;
    call->output = (struct region){NULL, (size_t)(shape->row_major ? n : m),
                                   (size_t)length * element, (size_t)ldc * element};
    return true;
}

/* 0 if there is nothing to read: the arrays of an empty batch may be missing. */
static int64_t products_in_batch(struct argument_list from)
{
    from.by_reference = from.fortran;
    const int64_t count = integer_at(from, ARGUMENT_count);
    if (!from.takes[ARGUMENT_sizes])
        return count;
    const void *sizes = word_address(from.arguments[ARGUMENT_sizes]);
    int64_t total = 0;
    for (int64_t i = 0; sizes && i < count; i++) {
        const int64_t size = from.wide ? ((const int64_t *)sizes)[i] : ((const int32_t *)sizes)[i];
        if (size < 0 || size > INT32_MAX || (i == 0 && size == 0))
            return 0;
        total += size;
    }
    return total;
}

bool call_understand(const struct binding *binding, register_word order,
                     const register_word *arguments, struct call *call)
{
    const struct symbol *symbol = binding->symbol;
    const bool *takes = routine_layouts[symbol->routine].takes;
    /* Piece by piece: clearing it all at once compiles to an instruction that is slow to start. */
    call->shape = (struct call_shape){.batch = 1,
                                      .type = symbol->type,
                                      .routine = (uint8_t)symbol->routine,
                                      .library = binding->ledger_library};
    call->output = (struct region){0};
    call->writes = false;
    struct call_shape *shape = &call->shape;
    const int bits = binding->integer_bits;
    if (!bits)
        return true;
    const bool grouped = takes[ARGUMENT_sizes];
    const struct argument_list from = {.arguments = arguments,
                                       .takes = takes,
                                       .fortran = symbol->fortran,
                                       .by_reference = symbol->fortran || grouped,
                                       .wide = bits == 64};
    if (takes[ARGUMENT_count] && (shape->batch = products_in_batch(from)) <= 0)
        return false;
    shape->understood = true;
    if (!read_options(from, order, shape) || !arguments[ARGUMENT_alpha] ||
        (takes[ARGUMENT_beta] && !arguments[ARGUMENT_beta]) ||
        !(takes[ARGUMENT_step_c] ? read_vector(from, call) : read_matrix(from, call)))
        return false;

    bool is_real;
    const bool adds =
        scalar(shape->type, word_address(arguments[ARGUMENT_alpha]), &is_real) != 0 && shape->k;
    if (takes[ARGUMENT_beta])
        shape->beta = scalar(shape->type, word_address(arguments[ARGUMENT_beta]), &is_real);
    void *c = word_address(arguments[ARGUMENT_c]);
    struct region *output = &call->output;
    output->base = grouped && c ? *(void **)c : c;
    /* No memory is this large, and the bytes of such a call may have overflowed. */
    const bool is_vast = (double)shape->n * (double)shape->m + (double)shape->pad >= 0x1p52 ||
                         (double)output->lines * (double)output->stride >= 0x1p55;
    call->writes = output->base && output->lines && output->line_bytes && !is_vast &&
                   (adds || shape->beta != 1 || !is_real);
    return true;
}

double call_fresh_share(const struct call *call)
{
    enum { SAMPLES = 6 };
    const struct region *output = &call->output;
    char *samples[SAMPLES];
    /* Along the diagonal, which syrk writes whichever triangle it is asked for. */
    for (size_t i = 0; i < SAMPLES; i++) {
        const size_t line = output->lines * (2 * i + 1) / (2 * (size_t)SAMPLES);
        const size_t byte = routine_writes_triangle(call->shape.routine)
                                ? line * call_element_bytes(call->shape.type)
                                : output->line_bytes * (2 * i + 1) / (2 * (size_t)SAMPLES);
        samples[i] = output->base + line * output->stride + byte;
    }
    return residency_fresh_share(samples, SAMPLES);
}
