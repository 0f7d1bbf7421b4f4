#include "inside/hooks/call.h"

#include "sys/bare/residency.h"

/* CBLAS's code for a Fortran option such as 'N' or 'u'; 0 if it is none. */
static int option_code(char letter)
{
    switch (letter | ' ') {
    case 'n':
        return CBLAS_NO_TRANS;
    case 't':
        return CBLAS_NO_TRANS + 1;
    case 'c':
        return CBLAS_NO_TRANS + 2;
    case 'u':
        return CBLAS_UPPER;
    case 'l':
        return CBLAS_UPPER + 1;
    default:
        return 0;
    }
}

static char trans_letter(int code)
{
    return (char)(code >= CBLAS_NO_TRANS && code <= CBLAS_NO_TRANS + 2
                      ? "NTC"[code - CBLAS_NO_TRANS]
                      : '\0');
}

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
    bool fortran, by_reference, wide;
};

static inline int option_at(struct argument_list from, uint8_t place)
{
    const register_word argument = from.arguments[place];
    return from.fortran ? option_code(*(const char *)word_address(argument))
                        : word_low_half(argument, from.by_reference);
}

static inline int64_t integer_at(struct argument_list from, uint8_t place)
{
    const register_word argument = from.arguments[place];
    if (!from.wide)
        return word_low_half(argument, from.by_reference);
    return from.by_reference ? *(const int64_t *)word_address(argument) : argument;
}

/* False if an option has a value that the routine does not take. */
static bool read_options(struct argument_list from, register_word order, struct call *call)
{
    const struct routine_layout *at = call->layout;
    struct call_shape *shape = &call->shape;
    shape->row_major = (int)order == CBLAS_ROW_MAJOR;
    shape->trans_a = trans_letter(option_at(from, at->trans_a));
    if (at->trans_b != NO_ARGUMENT)
        shape->trans_b = trans_letter(option_at(from, at->trans_b));
    else if (shape->trans_a != 'C' || shape->type == 's' || shape->type == 'd')
        shape->trans_b = shape->trans_a == 'N' ? 'T' : 'N';
    const int uplo = at->uplo == NO_ARGUMENT ? CBLAS_UPPER : option_at(from, at->uplo);
    call->from_diagonal = shape->row_major == (uplo == CBLAS_UPPER);
    return (shape->row_major || (int)order == CBLAS_COLUMN_MAJOR) && shape->trans_a &&
           shape->trans_b && (uplo == CBLAS_UPPER || uplo == CBLAS_UPPER + 1);
}

/* 0 if there is nothing to read: the arrays of an empty batch may be missing. */
static int64_t products_in_batch(struct argument_list from, const struct routine_layout *at)
{
    from.by_reference = from.fortran;
    const int64_t count = integer_at(from, at->count);
    if (at->batching == BATCH_STRIDED)
        return count;
    const void *sizes = word_address(from.arguments[at->count + 1]);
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
    const struct routine_layout *at = &routine_layouts[symbol->routine];
    /* Piece by piece: clearing it all at once compiles to an instruction that is slow to start. */
    call->layout = at;
    call->shape = (struct call_shape){.batch = 1,
                                      .type = symbol->type,
                                      .routine = (uint8_t)symbol->routine,
                                      .library = binding->ledger_library};
    call->output = (struct region){0};
    call->from_diagonal = call->writes = false;
    struct call_shape *shape = &call->shape;
    const int bits = binding->integer_bits;
    if (!bits)
        return true;
    const bool grouped = at->batching == BATCH_GROUPED;
    const struct argument_list from = {.arguments = arguments,
                                       .fortran = symbol->fortran,
                                       .by_reference = symbol->fortran || grouped,
                                       .wide = bits == 64};
    if (at->batching != BATCH_NONE && (shape->batch = products_in_batch(from, at)) <= 0)
        return false;
    shape->understood = true;
    shape->n = integer_at(from, at->rows);
    shape->m = integer_at(from, at->columns);
    shape->k = integer_at(from, at->k);
    const int64_t ldc = integer_at(from, at->ldc);
    if (!read_options(from, order, call) || (shape->n | shape->m | shape->k) < 0 ||
        !arguments[at->alpha] || !arguments[at->beta] ||
        !fits(integer_at(from, at->lda), shape->row_major, shape->trans_a, shape->n, shape->k) ||
        !fits(integer_at(from, at->ldb), shape->row_major, shape->trans_b, shape->k, shape->m) ||
        !fits(ldc, shape->row_major, 'N', shape->n, shape->m))
        return false;

    const int64_t lines = shape->row_major ? shape->n : shape->m;
    const int64_t length = shape->row_major ? shape->m : shape->n;
    const size_t element = call_element_bytes(shape->type);
    bool is_real;
    const bool adds =
        scalar(shape->type, word_address(arguments[at->alpha]), &is_real) != 0 && shape->k;
    shape->beta = scalar(shape->type, word_address(arguments[at->beta]), &is_real);
    shape->pad = ldc - length;
    void *c = word_address(arguments[at->c]);
    c = grouped && c ? *(void **)c : c;
    call->output =
        (struct region){c, (size_t)lines, (size_t)length * element, (size_t)ldc * element};
    call->writes = c && lines && length && (double)lines * (double)ldc < 0x1p52 &&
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
        const size_t byte = call->layout->coverage == COVERS_TRIANGLE
                                ? line * call_element_bytes(call->shape.type)
                                : output->line_bytes * (2 * i + 1) / (2 * (size_t)SAMPLES);
        samples[i] = output->base + line * output->stride + byte;
    }
    return residency_fresh_share(samples, SAMPLES);
}
