#include "program/trace/tracing.h"

#include "inside/shared/site_ledger.h"

#include <stdlib.h>
#include <string.h>

#define TORCH_OPERATORS "at::_ops::"

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* As in "Matrix::Matrix". */
static bool is_constructor(const char *function)
{
    const char *colon = strrchr(function, ':');
    const size_t length = colon ? strlen(colon + 1) : 0;
    return length && (size_t)(colon - function) > length &&
           text_starts(colon - 1 - length, colon + 1);
}

bool frame_only_allocates(const struct frame *frame)
{
    const char *function = frame->function;
    const char *object = last_part(frame->object);
    return strcasestr(function, "alloc") || is_constructor(function) ||
           strstr(function, "operator new") || text_starts(object, "libc.so") ||
           text_starts(object, "libstdc++") || text_starts(frame->file, "<frozen");
}

/* A line of Python in a package says more than the function in C that it called. */
static int worth_of(const struct frame *frame)
{
    if (frame->own)
        return *frame->function || *frame->file ? 5 : 3;
    if (frame_only_allocates(frame))
        return *frame->function != '\0';
    if (*frame->file)
        return 4;
    return *frame->function ? 2 : 0;
}

const struct frame *site_frame(const struct call_stack *stack)
{
    const struct frame *best = NULL;
    int most = -1;
    /* Nor does it help to hear that the program began at its beginning. */
    for (size_t i = 0; i < stack->depth && strcmp(stack->frames[i]->function, "_start") != 0; i++) {
        const int worth = worth_of(stack->frames[i]);
        best = worth > most ? stack->frames[i] : best;
        most = worth > most ? worth : most;
    }
    return best;
}

char *site_text(const struct frame *frame)
{
    if (!frame || (!*frame->file && !*frame->function && !*last_part(frame->object)))
        return text_copy("other places");
    const char *function = frame->function;
    if (!*frame->file && !*frame->object)
        return text_copy(strcmp(function, TOP_LEVEL) == 0 ? "the script's top level" : function);
    if (!*frame->file)
        return text_format("%s in %s", *function ? function : "a function",
                           last_part(frame->object));
    const char *path = frame->file;
    const char *file = last_part(path);
    /* Such a name needs its package. */
    const char *folder = text_starts(file, "__") && file > path
                             ? memrchr(path, '/', (size_t)(file - path - 1))
                             : NULL;
    char *text = text_copy(folder ? folder + 1 : file);
    if (frame->line > 0)
        text_add(&text, "", ":%.0f", frame->line);
    if (*function && strcmp(function, TOP_LEVEL) != 0)
        text_add(&text, " ", "in %s", function);
    return text;
}

const char *frame_language(const struct frame *frame)
{
    static const char *const endings[][2] = {{"python", "py"},
                                             {"c", "c"},
                                             {"c++", "cpp cc cxx C c++ hpp hh hxx cu"},
                                             {"fortran", "f F f90 F90 f95 F95 f03 F03 f08 F08 for"},
                                             {"julia", "jl"},
                                             {"rust", "rs"}};
    const char *dot = strrchr(frame->file, '.');
    for (size_t i = 0; !*frame->language && dot && i < LENGTH(endings); i++)
        if (text_among(dot + 1, endings[i][1]))
            return endings[i][0];
    return *frame->language || !strstr(frame->function, "::") ? frame->language : "c++";
}

static struct brief word_at(const char *text, const char *ends)
{
    struct brief word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(text, ends), text);
    return word;
}

static struct brief package_of(const struct frame *frame)
{
    /* A part of a path or the start of a function's name, and the package; or else it follows. */
    static const char *const marks[][2] = {{"/site-packages/", NULL},
                                           {"/dist-packages/", NULL},
                                           {"/.julia/packages/", NULL},
                                           {"/lib/python3", "python"},
                                           {"<frozen ", "python"},
                                           {"<__array_function__", "numpy"},
                                           {"/libtorch", "torch"},
                                           {"/libc10", "torch"},
                                           {"/Eigen/", "Eigen"},
                                           {"Eigen::", "Eigen"},
                                           {"/include/c++/", "std"},
                                           {"/libstdc++", "std"},
                                           {"std::", "std"}};
    const char *path = *frame->file ? frame->file : frame->object;
    for (size_t i = 0; i < LENGTH(marks); i++) {
        const char *found = strstr(path, marks[i][0]);
        if (found || (marks[i][1] && text_starts(frame->function, marks[i][0])))
            return word_at(marks[i][1] ? marks[i][1] : found + strlen(marks[i][0]), "/.");
    }
    if (strcmp(frame_language(frame), "julia") == 0)
        return word_at("Base", "");
    const char *object = last_part(frame->object);
    return *frame->language
               ? word_at(object, "")
               : word_at(object + (text_starts(object, "lib") ? strlen("lib") : 0), ".-");
}

/* Decorators and dispatch, behind which the function stands that the user meant. */
static bool only_forwards(const struct frame *frame)
{
    return !*frame->function ||
           text_among(frame->function, "wrapper wrapped inner inner_f new_method decorate_context "
                                       "__call__ _wrapped_call_impl _call_impl <lambda>");
}

/* The outermost of PyTorch's operators that the frames before `end` have, or NULL. */
static const struct frame *operator_before(const struct call_stack *stack, size_t end)
{
    while (end-- > 0)
        if (text_starts(stack->frames[end]->function, TORCH_OPERATORS))
            return stack->frames[end];
    return NULL;
}

static const struct frame *entry_before(const struct call_stack *stack, size_t end)
{
    for (size_t i = end; i-- > 0;)
        if (!only_forwards(stack->frames[i]))
            return stack->frames[i];
    return end ? stack->frames[end - 1] : NULL;
}

/* The frames before `end` are inside the call. */
static void name_call(struct origin *origin, const struct stack_sample *sample, size_t end)
{
    const struct frame *torch_operator = operator_before(sample->stack, end);
    origin->entry = torch_operator ? torch_operator : entry_before(sample->stack, end);
    const char *name = origin->entry ? origin->entry->function : "";
    const char *ends = "";
    if (torch_operator) {
        name += strlen(TORCH_OPERATORS);
        ends = ":";
    } else if (*sample->callee) {
        name = sample->callee;
    } else if (text_starts(name, "_gfortran_")) {
        name += strlen("_gfortran_");
        ends = "_0123456789";
    } else if (!origin->entry && !*origin->frame->language &&
               text_among(sample->kind, "malloc calloc mmap")) {
        name = sample->kind;
    } else if (origin->entry && !*origin->entry->language && *origin->frame->language) {
        /* A function of C that an interpreter called is no name that the user knows. */
        name = "";
    }
    snprintf(origin->call, sizeof origin->call, "%.*s", (int)strcspn(name, ends), name);
    if (origin->entry)
        origin->package = package_of(origin->entry);
}

struct origin origin_of(const struct stack_sample *sample)
{
    const struct call_stack *stack = sample->stack;
    struct origin origin = {.frame = site_frame(stack)};
    if (!origin.frame)
        return origin;
    size_t outer = 0;
    while (stack->frames[outer] != origin.frame)
        outer++;
    const struct brief package = package_of(origin.frame);
    /* The way into a library of C from its own threads says nothing, unless it is an operator. */
    if (!origin.frame->own && !*origin.frame->language && !operator_before(stack, stack->depth)) {
        origin.package = package;
        return origin;
    }
    while (!origin.frame->own && outer < stack->depth &&
           strcmp(package_of(stack->frames[outer]).text, package.text) == 0)
        outer++;
    name_call(&origin, sample, outer);
    for (; !origin.caller && outer < stack->depth; outer++) {
        const struct frame *frame = stack->frames[outer];
        if (frame->own == origin.frame->own && frame != origin.frame && *frame->function &&
            (frame->line > 0 || *frame->language) && strcmp(frame->function, "_start") != 0)
            origin.caller = frame;
    }
    return origin;
}
