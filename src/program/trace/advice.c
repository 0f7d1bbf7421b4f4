/* What to write instead. Each entry has a program in bench/edits, on which it was seen to gain. */
#include "program/trace/tracing.h"

#include <string.h>

#define UFUNCS                                                                                     \
    "add subtract multiply divide power sqrt exp log log1p abs absolute square sin cos tanh "      \
    "maximum minimum clip cumsum"
#define ARITHMETIC "operator+ operator- operator* operator/ operator** operator// operator%"

/* The first that fits is given. A condition that is left out always holds. */
static const struct edit {
    const char *language, *package;
    const char *calls;  /* The last name of the call is one of these. */
    const char *within; /* A part of the function or file of any frame. */
    const char *source; /* A part of the line. */
    double bytes_least;
    const char *text;
} edits[] = {
    {.package = "numpy",
     .calls = "nanmean nansum nanstd nanvar",
     .within = "/dask/",
     .bytes_least = 0x1p25,
     .text = "If there is no NaN, use the plain reduction; in xarray, pass `skipna=False`."},
    {.package = "numpy",
     .calls = ARITHMETIC,
     .text = "Compute in place, as in `c *= a`, or into an array that you keep, as in "
             "`np.add(a, b, out=c)`."},
    {.package = "numpy",
     .calls = UFUNCS " concatenate",
     .text = "Pass `out=` an array that you make once, before the loop."},
    {.package = "numpy",
     .calls = "operator@ matmul dot",
     .text = "Make the result once, before the loop, and write `np.matmul(a, b, out=c)`."},
    {.package = "numpy",
     .calls = "roll",
     .text = "np.roll copies the whole array. Use slices, as in `c[1:] += a[:-1]` and "
             "`c[0] += a[-1]`."},
    {.package = "pandas",
     .calls = ARITHMETIC " std var clip",
     .text = "pandas makes whole copies for this. Take `.to_numpy(copy=True)` once and compute in "
             "place, or go column by column."},
    {.package = "torch",
     .calls = "relu",
     .text = "Pass `inplace=True` to the ReLU, unless its input is used again."},
    {.package = "torch",
     .bytes_least = 0x1p25,
     .text = "Fewer tensors refault if each is under 32 MiB. Use a smaller batch, or sum the "
             "gradients of several."},
    {.package = "jaxlib",
     .bytes_least = 0x1p25,
     .text =
         "If a jitted function's result replaces its argument, pass `donate_argnums` to jax.jit."},
    {.language = "julia",
     .calls = "getindex",
     .text =
         "A slice is a copy. Put `@views` before the statement, and `@.` to fuse its arithmetic."},
    {.language = "julia",
     .calls = "*",
     .within = "matmul",
     .text = "Make the result once, and write `mul!(C, A, B)`."},
    {.language = "julia",
     .calls = "+ - * / materialize",
     .text =
         "Fuse it into an array that you keep, as in `@. c = a + b`, with `@views` for slices."},
    {.language = "r",
     .calls = "lm",
     .text = "lm builds its model frame on every call. Make the matrix once with model.matrix, and "
             "call .lm.fit on its rows."},
    {.package = "Eigen",
     .calls = "operator=",
     .within = "ProductEvaluators.h",
     .text = "If the result is no operand, write `c.noalias() = a * b`, which needs no temporary."},
    {.package = "Eigen",
     .calls = "Matrix Array",
     .text = "Declare the matrix once, outside the loop, and assign to it."},
    {.package = "std",
     .calls = "vector push_back emplace_back resize reserve",
     .text =
         "Declare the vector once, outside the loop. `clear()` and `assign()` keep its memory."},
    {.language = "fortran",
     .source = "allocate",
     .text = "Allocate it once: pass it in as a work array, or keep it in a module."},
    {.language = "fortran",
     .source = "cshift",
     .text = "cshift makes a temporary. Use array sections, as in `c(2:) = c(2:) + a(:n-1)`."},
    {.language = "c",
     .calls = "malloc calloc",
     .text = "Allocate it once, outside the loop, and pass it in."},
};

static bool is_within(const struct call_stack *stack, const char *part)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (strstr(stack->frames[i]->function, part) || strstr(stack->frames[i]->file, part))
            return true;
    return false;
}

/* A name of R can have dots. */
static const char *last_name(const char *call, const char *language)
{
    const char *name = call;
    for (const char *at = call; *at && strcmp(language, "r") != 0; at++)
        name = strchr(".:", *at) ? at + 1 : name;
    return name;
}

const char *advice_for(const struct origin *origin, const struct stack_sample *sample)
{
    const char *language = frame_language(origin->frame);
    for (const struct edit *edit = edits; edit < edits + LENGTH(edits); edit++)
        if ((!edit->language || strcmp(edit->language, language) == 0) &&
            (!edit->package || strcmp(edit->package, origin->package.text) == 0) &&
            (!edit->calls || text_among(last_name(origin->call, language), edit->calls)) &&
            (!edit->within || is_within(sample->stack, edit->within)) &&
            (!edit->source || strcasestr(origin->frame->source, edit->source)) &&
            !(sample->bytes_max < edit->bytes_least))
            return edit->text;
    return NULL;
}
