#include "blas/shape.h"

#include "base/record.h"

#include <string.h>

struct shape shape_of(const json_t *axes)
{
    const char *trans = strlen(record_text(axes, "trans")) == 2 ? record_text(axes, "trans") : "NN";
    return (struct shape){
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
    return stored(shape, shape->trans_a, shape->n, shape->k);
}

struct storage shape_b(const struct shape *shape)
{
    return stored(shape, shape->trans_b, shape->k, shape->m);
}

struct storage shape_c(const struct shape *shape)
{
    return stored(shape, 'N', shape->n, shape->m);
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
    return (shape_is_complex(shape) ? 8 : 2) * (double)shape->n * (double)shape->m *
           (double)shape->k;
}

double shape_output_extent(const struct shape *shape)
{
    const struct region region = shape_output(shape, NULL);
    return ((double)region.lines - 1) * (double)region.stride + (double)region.line_bytes;
}

double shape_input_bytes(const struct shape *shape)
{
    return (double)(shape->n + shape->m) * (double)shape->k * (double)shape_element_bytes(shape);
}
