#include "inside/observer/stack.h"

#include "inside/observer/code.h"
#include "inside/shared/site_ledger.h"

#include <stdlib.h>
#include <string.h>

extern int Py_IsInitialized(void) __attribute__((weak));
extern const char *Py_GetVersion(void) __attribute__((weak));
extern void *PyGILState_GetThisThreadState(void) __attribute__((weak));
extern int PyCode_Addr2Line(const void *code, int byte) __attribute__((weak));
extern const char PyCode_Type __attribute__((weak));
extern const char PyUnicode_Type __attribute__((weak));

enum { OLDEST = 9, WALKED_MOST = 512, TEXT_MOST = 1024, NONE = -1 };
/* Of any object, and of a string. A free-threaded build has others, and so fails the checks. */
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, STRING_STATE = 32, STACK_REFERENCE_TAGS = 3 };

/* Offsets, from each version's own headers. */
static const struct layout {
    int thread_frame,
        indirection; /* The second is NONE where the first leads to the frame itself. */
    int previous, code, position;
    int instructions; /* In the code, where `position` is a pointer; else NONE... */
    int step;         /* ...and it counts in units of this many bytes. */
    int file, name;
    int ascii_text, wide_text;
} layouts[] = {
    [9 - OLDEST] = {.thread_frame = 24,
                    .indirection = NONE,
                    .previous = 24,
                    .code = 32,
                    .position = 104,
                    .instructions = NONE,
                    .step = 1,
                    .file = 104,
                    .name = 112,
                    .ascii_text = 48,
                    .wide_text = 72},
    [10 - OLDEST] = {.thread_frame = 24,
                     .indirection = NONE,
                     .previous = 24,
                     .code = 32,
                     .position = 96,
                     .instructions = NONE,
                     .step = 2,
                     .file = 104,
                     .name = 112,
                     .ascii_text = 48,
                     .wide_text = 72},
    [11 - OLDEST] = {.thread_frame = 56,
                     .indirection = 8,
                     .previous = 48,
                     .code = 32,
                     .position = 56,
                     .instructions = 184,
                     .file = 112,
                     .name = 120,
                     .ascii_text = 48,
                     .wide_text = 72},
    [12 - OLDEST] = {.thread_frame = 56,
                     .indirection = 0,
                     .previous = 8,
                     .code = 0,
                     .position = 56,
                     .instructions = 192,
                     .file = 112,
                     .name = 120,
                     .ascii_text = 40,
                     .wide_text = 56},
    [13 - OLDEST] = {.thread_frame = 72,
                     .indirection = NONE,
                     .previous = 8,
                     .code = 0,
                     .position = 56,
                     .instructions = 200,
                     .file = 112,
                     .name = 120,
                     .ascii_text = 40,
                     .wide_text = 56},
    [14 - OLDEST] = {.thread_frame = 72,
                     .indirection = NONE,
                     .previous = 8,
                     .code = 0,
                     .position = 56,
                     .instructions = 208,
                     .file = 112,
                     .name = 120,
                     .ascii_text = 40,
                     .wide_text = 56},
};

static const struct layout *layout;

static bool is_known(void)
{
    static bool asked;
    if (!Py_IsInitialized || !Py_GetVersion || !PyGILState_GetThisThreadState ||
        !PyCode_Addr2Line || !&PyCode_Type || !&PyUnicode_Type || !Py_IsInitialized())
        return false;
    if (!asked) {
        const char *version = Py_GetVersion();
        const size_t minor = strncmp(version, "3.", 2) == 0 ? strtoul(version + 2, NULL, 10) : 0;
        if (minor >= OLDEST && minor - OLDEST < sizeof layouts / sizeof *layouts)
            layout = &layouts[minor - OLDEST];
        asked = true;
    }
    return layout != NULL;
}

static uintptr_t member(uintptr_t object, int offset)
{
    return object ? peek_word(object + (uintptr_t)offset) : 0;
}

static uintptr_t innermost_frame(void)
{
    const uintptr_t first =
        member((uintptr_t)PyGILState_GetThisThreadState(), layout->thread_frame);
    return layout->indirection == NONE ? first : member(first, layout->indirection);
}

/* 0 for a frame that only marks an entry into the interpreter. */
static uintptr_t code_of(uintptr_t frame)
{
    const uintptr_t code = member(frame, layout->code) & ~(uintptr_t)STACK_REFERENCE_TAGS;
    return member(code, OBJECT_TYPE) == (uintptr_t)&PyCode_Type ? code : 0;
}

uintptr_t python_interpreter(void)
{
    peek_anew();
    const uintptr_t frame = is_known() ? innermost_frame() : 0;
    return frame && (code_of(frame) || code_of(member(frame, layout->previous)))
               ? (uintptr_t)PyCode_Addr2Line
               : 0;
}

static char *put_utf8(char *to, uint32_t letter)
{
    /* Python keeps a byte of a path that is no UTF-8 as a surrogate. */
    if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
        *to++ = (char)(letter & 0xff);
        return to;
    }
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    *to++ = (char)(leads[more] | letter >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (letter >> 6 * more & 0x3f));
    return to;
}

/* Valid until the next call. NULL unless it is a compact string. */
static const char *text_of(uintptr_t string)
{
    static char text[TEXT_MOST + 4];
    const uintptr_t state = member(string, STRING_STATE);
    const size_t width = state >> 2 & 7;
    const bool compact = state >> 5 & 1;
    const bool ascii = state >> 6 & 1;
    const size_t length = member(string, OBJECT_SIZE);
    if (member(string, OBJECT_TYPE) != (uintptr_t)&PyUnicode_Type || !compact || width > 4)
        return NULL;
    const char *letters = peek(string + (uintptr_t)(ascii ? layout->ascii_text : layout->wide_text),
                               (length + 1) * width);
    if (!letters || ascii)
        return letters && !letters[length] ? letters : NULL;
    char *to = text;
    for (size_t i = 0; i < length && to < text + TEXT_MOST; i++) {
        uint32_t letter = 0;
        memcpy(&letter, letters + i * width, width);
        to = put_utf8(to, letter);
    }
    *to = '\0';
    return text;
}

static uint64_t line_of(uintptr_t frame, uintptr_t code)
{
    const uintptr_t position = member(frame, layout->position);
    int64_t byte = (int64_t)(int32_t)position * layout->step;
    if (layout->instructions != NONE) {
        byte = (int64_t)(position - code) - layout->instructions;
        if (byte >= 2 * (int64_t)member(code, OBJECT_SIZE) || byte < -2)
            return 0;
    }
    const int line = PyCode_Addr2Line(peek(code, 1), (int)byte);
    return line > 0 ? (uint64_t)line : 0;
}

void python_frames(struct stack *stack, size_t most)
{
    bool has_own = false;
    bool in_machinery = false;
    uintptr_t frame = innermost_frame();
    for (size_t walked = 0; frame && walked < WALKED_MOST;
         walked++, frame = member(frame, layout->previous)) {
        const uintptr_t code = code_of(frame);
        const char *file = code ? text_of(member(code, layout->file)) : NULL;
        if (!file || strcmp(file, "<shim>") == 0)
            continue;
        /* One frame stands for each passage through it. */
        const bool was_in_machinery = in_machinery;
        in_machinery = strncmp(file, IMPORT_MACHINERY, strlen(IMPORT_MACHINERY)) == 0;
        stack->importing = stack->importing || in_machinery;
        const bool first_own = !has_own && !path_is_installed(file);
        if ((in_machinery && was_in_machinery) || (stack->depth >= most && !first_own))
            continue;
        has_own = has_own || first_own;
        struct ledger_frame *entry =
            &stack->frames[stack->depth < most ? stack->depth++ : most - 1];
        entry->file = entry_text(file);
        const char *name = text_of(member(code, layout->name));
        entry->function = entry_text(name ? name : "");
        entry->place = line_of(frame, code);
        if (has_own && stack->depth == most)
            return;
    }
}
