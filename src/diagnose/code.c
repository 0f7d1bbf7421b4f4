#include "diagnose/code.h"

#include "base/record.h"
#include "base/text.h"
#include "experiment/gemm/gemm.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[LANGUAGE_COUNT] = {"c",     "c++",   "fortran", "numpy",
                                                  "torch", "julia", "shell"};

const char *language_name(enum language language)
{
    return names[language];
}

enum language language_named(const char *name)
{
    for (enum language language = LANGUAGE_C; name && language < LANGUAGE_SHELL; language++)
        if (strcmp(name, names[language]) == 0)
            return language;
    return LANGUAGE_C;
}

const char *code_dtype(const struct shape *shape)
{
    if (shape_is_complex(shape))
        return shape_is_single(shape) ? "complex64" : "complex128";
    return shape_is_single(shape) ? "float32" : "float64";
}

static char *command_line(const char *before, const json_t *words, const char *after)
{
    char *text = value_command(words);
    char *line = text_format("%s%s%s PROGRAM", before, text, after);
    free(text);
    return line;
}

static bool is_only_huge_advice(const struct reading *remedy, const struct reading *given)
{
    return remedy->huge == HUGE_YES && given->huge != HUGE_YES && !remedy->prefault &&
           remedy->from_malloc == given->from_malloc && remedy->shape.pad == given->shape.pad;
}

struct code code_of(const struct reading *remedy, const struct reading *given,
                    const struct snippets *snippets)
{
    struct code code = {0};
    if (json_array_size(snippets->prefix)) {
        code.in[LANGUAGE_SHELL] = command_line("", snippets->prefix, "");
        return code;
    }
    /* To call malloc needs no example. */
    if (remedy->from_malloc && !given->from_malloc)
        return code;
    if (snippets->fix)
        code.in[LANGUAGE_SHELL] = command_line("gemmfault fix ", snippets->fix, " --");
    code.in[LANGUAGE_C] = code_fresh_c(remedy);
    code.in[LANGUAGE_CXX] = text_copy(code.in[LANGUAGE_C]);
    /* Older versions give no advice for an array of zeros, which a beta needs. */
    code.numpy_does_it = is_only_huge_advice(remedy, given) && remedy->shape.beta == 0 &&
                         shape_output_extent(&remedy->shape) >= NUMPY_HUGE_BYTES;
    if (!code.numpy_does_it)
        code.in[LANGUAGE_NUMPY] = code_fresh_numpy(remedy);
    return code;
}

void code_free(struct code *code)
{
    for (enum language language = LANGUAGE_C; language < LANGUAGE_COUNT; language++)
        free(code->in[language]);
}
