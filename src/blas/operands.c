#include "blas/operands.h"

#include "base/bare/random.h"
#include "base/heap.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static size_t parts_of(const struct shape *shape)
{
    return shape_is_complex(shape) ? 2 : 1;
}

static size_t a_bytes(const struct shape *shape)
{
    return round_up(shape->n * shape->k * shape_element_bytes(shape), CACHE_SPAN);
}

size_t operands_bytes(const struct shape *shape)
{
    return a_bytes(shape) + round_up(shape->k * shape->m * shape_element_bytes(shape), CACHE_SPAN);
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

/*
 * Multiplies a vector by one operand. An operand that is not transposed has the summed index
 * along its lines. Both vectors are complex, as pairs; the result is the caller's to free.
 */
static double *fold(const struct shape *shape, const void *matrix, struct storage storage,
                    char trans, const double *vector)
{
    const bool complex_type = shape_is_complex(shape);
    const size_t parts = parts_of(shape);
    const double sign = trans == 'C' ? -1 : 1;
    double *result = heap_array(trans == 'N' ? storage.length : storage.lines, 2 * sizeof *result);
    for (size_t line = 0; line < storage.lines; line++) {
        for (size_t i = 0; i < storage.length; i++) {
            const size_t at = (line * storage.length + i) * parts;
            const double real = part_at(shape, matrix, at);
            const double imaginary = complex_type ? sign * part_at(shape, matrix, at + 1) : 0;
            const double *factor = vector + 2 * (trans == 'N' ? line : i);
            double *sum = result + 2 * (trans == 'N' ? i : line);
            sum[0] += real * factor[0] - imaginary * factor[1];
            sum[1] += real * factor[1] + imaginary * factor[0];
        }
    }
    return result;
}

struct operands operands_make(const struct shape *shape, void *memory, uint64_t seed)
{
    struct operands operands = {.a = memory, .b = (char *)memory + a_bytes(shape)};
    fill_varied(shape, operands.a, shape->n * shape->k, &seed);
    fill_varied(shape, operands.b, shape->k * shape->m, &seed);

    /* No weight is near 0, so that a wrong element in any line shows. */
    const size_t lines = shape_c(shape).lines;
    operands.weights = heap_array(lines, 2 * sizeof(double));
    for (size_t line = 0; line < lines; line++)
        operands.weights[2 * line] = (1 + random_unit(&seed)) * (random_next(&seed) & 1 ? 1 : -1);

    double *middle;
    if (shape->row_major) {
        middle = fold(shape, operands.a, shape_a(shape), shape->trans_a, operands.weights);
        operands.expected = fold(shape, operands.b, shape_b(shape), shape->trans_b, middle);
    } else {
        middle = fold(shape, operands.b, shape_b(shape), shape->trans_b, operands.weights);
        operands.expected = fold(shape, operands.a, shape_a(shape), shape->trans_a, middle);
    }
    free(middle);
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
    const double element = sqrt(k) + fabs(shape->beta * before);
    const double epsilon = shape_is_single(shape) ? (double)FLT_EPSILON : DBL_EPSILON;
    return 8 * element * (epsilon * sqrt(k * lines) + 2 * DBL_EPSILON * (lines + k));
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
        if (shape_is_single(shape))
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
                         WRONG_RESULT " from %cgemm: a weighted sum over %s %zu of C is %.9g and "
                                      "should be %.9g",
                         shape->type, shape->row_major ? "column" : "row", i / parts, sums[i],
                         expected);
    }
    free(sums);
    return right;
}
