/* Allocating an output once, in each language. */
#include "lab/diagnose/code.h"

#include "base/text.h"

/* In pages of the size that were measured, and starting on one. NULL for those of a pool. */
static char *in_c(const struct reading *remedy)
{
    if (remedy->huge == HUGE_POOL)
        return NULL;
    const char *advice = reading_advice(remedy);
    char *text = text_format(
        "%s#include <stdint.h>\n"
        "#include <stdlib.h>\n"
        "%s\n"
        "/* Set one to zeros before the loop, and release it afterwards. */\n"
        "struct output {\n"
        "    void *data;\n"
        "    size_t bytes;\n"
        "};\n"
        "\n"
        "/* Returns room for the next result, overwriting the last, or NULL if there is no memory. "
        "*/\n"
        "void *output_reserve(struct output *output, size_t bytes)\n"
        "{\n"
        "    const size_t unit = %zu; /* A %spage. */\n"
        "    if (bytes > output->bytes) {\n"
        "        const size_t size = (bytes + unit - 1) / unit * unit;\n"
        "        free(output->data);\n"
        "        output->data = bytes > SIZE_MAX / 2 ? NULL : aligned_alloc(unit, size);\n"
        "        output->bytes = output->data ? size : 0;",
        advice ? "#ifndef _DEFAULT_SOURCE\n#define _DEFAULT_SOURCE /* Before any #include. "
                 "*/\n#endif\n"
               : "",
        advice ? "#include <sys/mman.h>\n" : "",
        reading_wants_huge(remedy) ? reading_huge_page(remedy) : reading_page(remedy),
        reading_wants_huge(remedy) ? "huge " : "");
    if (advice)
        text_add(&text, "\n", "        (void)madvise(output->data, output->bytes, %s);", advice);
    text_add(&text, "\n",
             "    }\n"
             "    return output->data;\n"
             "}\n"
             "\n"
             "void output_release(struct output *output)\n"
             "{\n"
             "    free(output->data);\n"
             "    output->data = NULL;\n"
             "    output->bytes = 0;\n"
             "}");
    return text;
}

static char *in_python(const char *import, const char *module, const char *remark,
                       const struct shape *shape)
{
    return text_format("import %s\n"
                       "\n"
                       "\n"
                       "def products(pairs, rows, columns, dtype=%s.%s):\n"
                       "    \"\"\"Yields a @ b for each pair. Each overwrites the last, so copy "
                       "any that you keep.\"\"\"\n"
                       "    c = %s.empty((rows, columns), dtype=dtype)%s\n"
                       "    for a, b in pairs:\n"
                       "        yield %s.matmul(a, b, out=c)",
                       import, module, code_dtype(shape), module, remark, module);
}

static char *in_julia(const struct shape *shape)
{
    return text_format("using LinearAlgebra\n"
                       "\n"
                       "\"Calls `use` with a * b for each pair. Each overwrites the last, so copy "
                       "any that you keep.\"\n"
                       "function products(use, pairs, rows, columns)\n"
                       "    c = Matrix{%s%d}(undef, rows, columns)\n"
                       "    for (a, b) in pairs\n"
                       "        use(mul!(c, a, b))\n"
                       "    end\n"
                       "end",
                       shape_is_complex(shape) ? "ComplexF" : "Float",
                       shape_is_single(shape) ? 32 : 64);
}

static char *in_fortran(const struct shape *shape)
{
    const char *type = shape_is_complex(shape) ? "complex" : "real";
    return text_format(
        "module products\n"
        "  use iso_fortran_env, only: wp => real%d\n"
        "  implicit none\n"
        "contains\n"
        "  ! c = a b. Declare c outside the loop: it is allocated only when its shape changes.\n"
        "  subroutine multiply(a, b, c, status)\n"
        "    %s(wp), intent(in), contiguous :: a(:, :), b(:, :)\n"
        "    %s(wp), intent(inout), allocatable :: c(:, :)\n"
        "    integer, intent(out) :: status\n"
        "    %s(wp), parameter :: one = 1, zero = 0\n"
        "    external :: %cgemm\n"
        "    integer :: rows, columns, k\n"
        "    rows = size(a, 1); columns = size(b, 2); k = size(a, 2)\n"
        "    status = merge(0, -1, size(b, 1) == k)\n"
        "    if (status /= 0) return\n"
        "    if (allocated(c)) then\n"
        "      if (any(shape(c) /= [rows, columns])) deallocate(c)\n"
        "    end if\n"
        "    if (.not. allocated(c)) allocate(c(rows, columns), stat=status)\n"
        "    if (status == 0) call %cgemm('N', 'N', rows, columns, k, one, a, rows, b, k, zero, c, "
        "rows)\n"
        "  end subroutine\n"
        "end module",
        shape_is_single(shape) ? 32 : 64, type, type, type, shape->type, shape->type);
}

struct code code_to_reuse(const struct reading *remedy)
{
    const struct shape *shape = &remedy->shape;
    return (struct code){.in = {
                             [LANGUAGE_C] = in_c(remedy),
                             [LANGUAGE_CXX] = in_c(remedy),
                             [LANGUAGE_FORTRAN] = in_fortran(shape),
                             [LANGUAGE_NUMPY] = in_python("numpy as np", "np", "", shape),
                             [LANGUAGE_TORCH] = in_python(
                                 "torch", "torch", "  # out= does not work with autograd.", shape),
                             [LANGUAGE_JULIA] = in_julia(shape),
                         }};
}
