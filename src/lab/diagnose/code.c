#include "lab/diagnose/code.h"

#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "child/environment.h"
#include "lab/gemm/gemm.h"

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

static bool differs(const json_t *row, const json_t *given, const char *axis)
{
    return !json_equal(json_object_get(row, axis), json_object_get(given, axis));
}

static json_t *prefix_words(const json_t *row, const json_t *given)
{
    if (differs(row, given, "preload") && record_is(row, "preload", "fix"))
        return value_of_spaced("gemmfault fix --");
    json_t *variables = json_object();
    for (const char *const *name = blas_thread_variables; differs(row, given, "threads") && *name;
         name++)
        environment_set(variables, *name, text_number((double)record_count(row, "threads")).text);
    if (differs(row, given, "preload"))
        environment_preload(variables, preload_file(record_text(row, "preload")));
    json_t *words = environment_words(variables, "");
    json_decref(variables);
    if (differs(row, given, "numa")) {
        json_array_append_new(words, json_string("numactl"));
        json_array_append_new(words, json_string("--localalloc"));
    }
    return words;
}

/* fix can advise and prefault, but cannot move, clear or un-advise an output. */
static json_t *fix_options(const json_t *row, const json_t *given)
{
    const bool advises = differs(row, given, "huge") && record_is(row, "huge", "yes");
    const bool prefaults = differs(row, given, "prefault") &&
                           text_among(record_text(row, "prefault"), "touch populate parallel");
    if ((!advises && !prefaults) || differs(row, given, "alloc") || differs(row, given, "pad"))
        return NULL;
    return json_pack("[ssssss]", "--huge", advises ? "yes" : "system", "--prefault",
                     prefaults ? record_text(row, "prefault") : "none", "--recycle", "no");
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

struct code code_of(const struct reading *remedy, const struct reading *given)
{
    struct code code = {.prefix = prefix_words(remedy->row, given->row),
                        .fix = fix_options(remedy->row, given->row)};
    if (json_array_size(code.prefix)) {
        code.in[LANGUAGE_SHELL] = command_line("", code.prefix, "");
        return code;
    }
    /* To call malloc needs no example, and the lab's own allocators have none. */
    if ((remedy->from_malloc && !given->from_malloc) ||
        !text_among(record_text(remedy->row, "alloc"), "arena mmap malloc calloc aligned"))
        return code;
    if (code.fix)
        code.in[LANGUAGE_SHELL] = command_line("gemmfault fix ", code.fix, " --");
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
    json_decref(code->prefix);
    json_decref(code->fix);
}
