#include "blas/operands.h"

#include "base/bare/random.h"
#include "base/heap.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t parts_of(const struct shape *shape)
{
    return shape_is_complex(shape) ? 2 : 1;
}

static size_t elements_of(struct storage storage)
{
    return storage.lines * storage.length;
}

static size_t room_for(const struct shape *shape, struct storage storage)
{
    return round_up(elements_of(storage) * shape_element_bytes(shape), CACHE_SPAN);
}

size_t operands_bytes(const struct shape *shape)
{
    return room_for(shape, shape_a(shape)) +
           (shape_has_one_input(shape) ? 0 : room_for(shape, shape_b(shape)));
}

static double part_at(const struct shape *shape, const void *matrix, size_t index)
{
    return shape_is_single(shape) ? (double)((const float *)matrix)[index]
                                  : ((const double *)matrix)[index];
}

static void fill_varied(const struct shape *shape, void *matrix, size_t elements, uint64_t *seed)
{
    const size_t count = elements * parts_of(shape);
    const bool single = shape_is_single(shape);
    for (size_t i = 0; i < count; i++) {
        const double value = 2 * random_unit(seed) - 1;
        if (single)
            ((float *)matrix)[i] = (float)value;
        else
            ((double *)matrix)[i] = value;
    }
}

struct operand {
    const void *matrix;
    struct storage storage;
    char trans; /* N, T, C, or R for conjugated and not transposed. */
};

/*
 * Multiplies a vector by one operand. An operand that is not transposed has the summed index
 * along its lines. Both vectors are complex, as pairs; the result is the caller's to free.
 */
static double *fold(const struct shape *shape, struct operand operand, const double *vector)
{
    const void *matrix = operand.matrix;
    const struct storage storage = operand.storage;
    const bool complex_type = shape_is_complex(shape);
    const size_t parts = parts_of(shape);
    const bool plain = operand.trans == 'N' || operand.trans == 'R';
    const double sign = operand.trans == 'C' || operand.trans == 'R' ? -1 : 1;
    double *result = heap_array(plain ? storage.length : storage.lines, 2 * sizeof *result);
    for (size_t line = 0; line < storage.lines; line++) {
        for (size_t i = 0; i < storage.length; i++) {
            const size_t at = (line * storage.length + i) * parts;
            const double real = part_at(shape, matrix, at);
            const double imaginary = complex_type ? sign * part_at(shape, matrix, at + 1) : 0;
            const double *factor = vector + 2 * (plain ? line : i);
            double *sum = result + 2 * (plain ? i : line);
            sum[0] += real * factor[0] - imaginary * factor[1];
            sum[1] += real * factor[1] + imaginary * factor[0];
        }
    }
    return result;
}

/* Whether the triangle that `uplo` names is, in each line, the part from the diagonal on. */
static bool starts_at_diagonal(const struct shape *shape)
{
    return shape->row_major != shape->lower;
}

enum other_triangle { MIRRORED, ZEROS, MEANINGLESS };

/* The part of a square A that a routine with a side must not read. */
static void set_other_triangle(const struct shape *shape, char *a, enum other_triangle how)
{
    const size_t bytes = shape_element_bytes(shape);
    for (size_t later = 1; later < shape->k; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            char *after = a + (earlier * shape->k + later) * bytes;
            char *before = a + (later * shape->k + earlier) * bytes;
            char *other = starts_at_diagonal(shape) ? before : after;
            if (how == MIRRORED)
                memcpy(other, other == before ? after : before, bytes);
            else /* Those bytes make 3 as a float, and 32.5 as a double. */
                memset(other, how == ZEROS ? 0 : 0x40, bytes);
        }
    }
}

/* The weighted sum of the lines of the product, as a gemm would have it. */
static double *expected_sum(const struct shape *shape, const struct operands *operands)
{
    /* A vector is one line, and so like a column, even where A lies in rows. */
    const bool is_vector = shape_takes(shape, ARGUMENT_step_c);
    char trans_a = shape->trans_a;
    if (is_vector && shape->row_major)
        trans_a = (char)(trans_a == 'N' ? 'T' : trans_a == 'T' ? 'N' : 'R');
    const struct operand a = {operands->a, shape_a(shape), trans_a};
    const struct operand b = {operands->b, shape_b(shape), shape->trans_b};
    const bool a_first = !is_vector && shape->row_major != shape->right;
    double *middle = fold(shape, a_first ? a : b, operands->weights);
    double *sum = fold(shape, a_first ? b : a, middle);
    free(middle);
    return sum;
}

struct operands operands_make(const struct shape *shape, void *memory, uint64_t seed)
{
    struct operands operands = {.a = memory, .b = memory};
    fill_varied(shape, operands.a, elements_of(shape_a(shape)), &seed);
    if (!shape_has_one_input(shape)) {
        operands.b = (char *)memory + room_for(shape, shape_a(shape));
        fill_varied(shape, operands.b, elements_of(shape_b(shape)), &seed);
    }

    /* No weight is near 0, so that a wrong element in any line shows. */
    const size_t lines = shape_c(shape).lines;
    operands.weights = heap_array(lines, 2 * sizeof(double));
    for (size_t line = 0; line < lines; line++)
        operands.weights[2 * line] = (1 + random_unit(&seed)) * (random_next(&seed) & 1 ? 1 : -1);

    const bool has_side = shape_takes(shape, ARGUMENT_side);
    if (has_side)
        set_other_triangle(shape, operands.a, shape_takes(shape, ARGUMENT_diag) ? ZEROS : MIRRORED);
    operands.expected = expected_sum(shape, &operands);
    if (has_side)
        set_other_triangle(shape, operands.a, MEANINGLESS);
    return operands;
}

void operands_free(struct operands *operands)
{
    free(operands->weights);
    free(operands->expected);
}

void output_fill(const struct shape *shape, void *c)
{
    const struct region region = shape_output(shape, c);
    const size_t count = shape_c(shape).length * parts_of(shape);
    for (size_t line = 0; line < region.lines; line++) {
        void *start = region.base + line * region.stride;
        if (shape_is_single(shape))
            for (size_t i = 0; i < count; i++)
                ((float *)start)[i] = (float)OUTPUT_FILLER;
        else
            for (size_t i = 0; i < count; i++)
                ((double *)start)[i] = OUTPUT_FILLER;
    }
}

/* Blocks of a fixed length are what compilers vectorise at -O2. */
#define DEFINE_ADD_LINE(name, type)                                                                \
    static void name(double *restrict sums, const type *restrict line, double weight,              \
                     size_t count)                                                                 \
    {                                                                                              \
        size_t i = 0;                                                                              \
        for (; i + 8 <= count; i += 8)                                                             \
            for (size_t j = 0; j < 8; j++)                                                         \
                sums[i + j] += weight * (double)line[i + j];                                       \
        for (; i < count; i++)                                                                     \
            sums[i] += weight * (double)line[i];                                                   \
    }
DEFINE_ADD_LINE(add_floats, float)
DEFINE_ADD_LINE(add_doubles, double)

/*
 * Rounding errors add up like a random walk: over k terms in an element, in the BLAS's precision,
 * and then over the lines, where this file's own doubles round as well.
 */
static double tolerance(const struct shape *shape, double before)
{
    const double k = (double)shape->k;
    const double lines = (double)shape_c(shape).lines;
    /* The diagonal of A times its transpose is a sum of squares. */
    const double element =
        sqrt(k) + (shape_has_one_input(shape) ? k / sqrt(lines) : 0) + fabs(shape->beta * before);
    const double epsilon = shape_is_single(shape) ? (double)FLT_EPSILON : DBL_EPSILON;
    return 8 * element * (epsilon * sqrt(k * lines) + 2 * DBL_EPSILON * (lines + k));
}

/* A line of a triangle stands for a part of the symmetric whole's line, and for that across it. */
static void add_line_of_triangle(const struct shape *shape, const double *weights, size_t line,
                                 const void *start, double *sums)
{
    const size_t parts = parts_of(shape);
    const size_t first = starts_at_diagonal(shape) ? line : 0;
    const size_t end = starts_at_diagonal(shape) ? shape->n : line + 1;
    for (size_t i = first; i < end; i++) {
        for (size_t part = 0; part < parts; part++) {
            const double value = part_at(shape, start, i * parts + part);
            sums[i * parts + part] += weights[2 * line] * value;
            sums[line * parts + part] += i == line ? 0 : weights[2 * i] * value;
        }
    }
}

bool output_check(const struct shape *shape, const struct operands *operands, const void *c,
                  double before, struct error *error)
{
    const struct region region = shape_output(shape, NULL);
    const size_t parts = parts_of(shape);
    const size_t count = shape_c(shape).length * parts;
    double *sums = heap_array(count, sizeof *sums);
    double kept = 0;
    for (size_t line = 0; line < region.lines; line++) {
        const void *start = (const char *)c + line * region.stride;
        const double weight = operands->weights[2 * line];
        kept += weight * shape->beta * before;
        if (routine_writes_triangle(shape->routine))
            add_line_of_triangle(shape, operands->weights, line, start, sums);
        else if (shape_is_single(shape))
            add_floats(sums, start, weight, count);
        else
            add_doubles(sums, start, weight, count);
    }
    const double allowed = tolerance(shape, before);
    bool right = true;
    for (size_t i = 0; right && i < count; i++) {
        const double expected = operands->expected[i / parts * 2 + i % parts] + kept;
        if (!(fabs(sums[i] - expected) <= allowed))
            right = FAIL(error,
                         WRONG_RESULT " from %c%s: a weighted sum over %s %zu of C is %.9g and "
                                      "should be %.9g",
                         shape->type, routine_layouts[shape->routine].name,
                         shape->row_major && shape->m > 1 ? "column" : "row", i / parts, sums[i],
                         expected);
    }
    free(sums);
    return right;
}
