#include "blas/shape.h"

#include "base/record.h"

#include <string.h>

/* The lab makes no batch, and no call whose arguments differ between libraries. */
const char *shape_routine_name(size_t index)
{
    for (enum routine_id id = ROUTINE_gemm; id < ROUTINE_COUNT; id++)
        if (!routine_takes(id, ARGUMENT_count) && !routine_takes(id, ARGUMENT_spare) && !index--)
            return routine_layouts[id].name;
    return NULL;
}

bool shape_takes(const struct shape *shape, enum argument argument)
{
    return routine_takes(shape->routine, argument);
}

bool shape_has_own_k(const struct shape *shape)
{
    return !shape_takes(shape, ARGUMENT_side);
}

bool shape_has_one_input(const struct shape *shape)
{
    return !shape_takes(shape, ARGUMENT_b) && shape_takes(shape, ARGUMENT_beta);
}

static void fit_to_routine(struct shape *shape)
{
    shape->right &= shape_takes(shape, ARGUMENT_side);
    if (!shape_takes(shape, ARGUMENT_m))
        shape->m = shape->n;
    if (!shape_has_own_k(shape))
        shape->k = shape->right ? shape->m : shape->n;
    if (!shape_takes(shape, ARGUMENT_beta))
        shape->beta = 0;
    if (!shape_takes(shape, ARGUMENT_trans_a))
        shape->trans_a = 'N';
    if (!shape_takes(shape, ARGUMENT_trans_b))
        shape->trans_b = 'N';
    if (shape_has_one_input(shape)) {
        shape->trans_b = shape->trans_a == 'N' ? 'T' : 'N';
        shape->trans_a = shape->trans_a == 'N' ? 'N' : 'T';
    }
    if (shape_takes(shape, ARGUMENT_step_c)) {
        shape->m = 1;
        shape->pad = 0;
    }
}

struct shape shape_of(const json_t *axes)
{
    const char *trans = strlen(record_text(axes, "trans")) == 2 ? record_text(axes, "trans") : "NN";
    struct shape shape = {
        .right = record_is(axes, "square", "right"),
        .lower = record_is(axes, "uplo", "lower"),
        .type = *record_text(axes, "type"),
        .row_major = !record_is(axes, "layout", "col"),
        .trans_a = trans[0],
        .trans_b = trans[1],
        .n = record_count(axes, "n"),
        .m = record_count(axes, "m"),
        .k = record_count(axes, "k"),
        .pad = record_count(axes, "pad"),
        .beta = record_has(axes, "beta") ? record_real(axes, "beta") : 0,
    };
    for (enum routine_id id = ROUTINE_gemm; id < ROUTINE_COUNT; id++)
        if (record_is(axes, "routine", routine_layouts[id].name))
            shape.routine = id;
    fit_to_routine(&shape);
    return shape;
}

void shape_complete_axes(json_t *axes)
{
    const struct shape shape = shape_of(axes);
    record_set_count(axes, "m", shape.m);
    record_set_count(axes, "k", shape.k);
    record_set_count(axes, "pad", shape.pad);
    record_set_real(axes, "beta", shape.beta);
    record_set_text(axes, "trans", (const char[]){shape.trans_a, shape.trans_b, '\0'});
    const char *side = shape.right ? "right" : "left";
    const char *uplo = shape.lower ? "lower" : "upper";
    record_set_text(axes, "square", shape_takes(&shape, ARGUMENT_side) ? side : NULL);
    record_set_text(axes, "uplo", shape_takes(&shape, ARGUMENT_uplo) ? uplo : NULL);
}

bool shape_is_complex(const struct shape *shape)
{
    return shape->type == 'c' || shape->type == 'z';
}

bool shape_is_single(const struct shape *shape)
{
    return shape->type == 's' || shape->type == 'c';
}

size_t shape_element_bytes(const struct shape *shape)
{
    return (shape_is_single(shape) ? sizeof(float) : sizeof(double)) *
           (shape_is_complex(shape) ? 2 : 1);
}

static struct storage stored(const struct shape *shape, char trans, size_t rows, size_t columns)
{
    return shape->row_major == (trans == 'N') ? (struct storage){rows, columns}
                                              : (struct storage){columns, rows};
}

struct storage shape_a(const struct shape *shape)
{
    return stored(shape, shape->trans_a, shape_has_own_k(shape) ? shape->n : shape->k, shape->k);
}

struct storage shape_b(const struct shape *shape)
{
    if (shape_takes(shape, ARGUMENT_step_b))
        return (struct storage){1, shape->k};
    return stored(shape, shape->trans_b, shape_has_own_k(shape) ? shape->k : shape->n, shape->m);
}

struct storage shape_c(const struct shape *shape)
{
    return shape_takes(shape, ARGUMENT_step_c) ? (struct storage){1, shape->n}
                                               : stored(shape, 'N', shape->n, shape->m);
}

struct region shape_output(const struct shape *shape, void *c)
{
    const struct storage storage = shape_c(shape);
    const size_t element = shape_element_bytes(shape);
    return (struct region){c, storage.lines, storage.length * element,
                           (storage.length + shape->pad) * element};
}

double shape_flops(const struct shape *shape)
{
    const bool half = routine_writes_triangle(shape->routine) || shape_takes(shape, ARGUMENT_diag);
    return (shape_is_complex(shape) ? 8 : 2) * (half ? 0.5 : 1) * (double)shape->n *
           (double)shape->m * (double)shape->k;
}

double shape_output_extent(const struct shape *shape)
{
    const struct region region = shape_output(shape, NULL);
    return ((double)region.lines - 1) * (double)region.stride + (double)region.line_bytes;
}

double shape_input_bytes(const struct shape *shape)
{
    return (double)(shape->n + (shape_has_one_input(shape) ? 0 : shape->m)) * (double)shape->k *
           (double)shape_element_bytes(shape);
}
