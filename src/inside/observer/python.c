/* The frames of CPython, read in place: they stand still while their thread is in C. */
#include "inside/observer/language.h"

#include <stdlib.h>
#include <string.h>

enum { OLDEST = 9, WALKED_MOST = 512, TEXT_MOST = 1024, NONE = -1 };
/* Offsets in any object, in a type and in a string. */
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, TYPE_NAME = 24, STRING_STATE = 32 };
/* A free-threaded build has that much more at the start of each object. */
enum { FREE_THREADED_BYTES = 16, STACK_REFERENCE_TAGS = 3 };

/* Offsets, from each version's own headers. */
static const struct layout {
    /* The second is NONE where the first leads to the frame itself. */
    int thread_frame, indirection;
    int previous, code;
    /* Until 3.11: a count in `step` bytes, or else a pointer into the code's `instructions`. */
    int position, step, instructions;
    int file, name;
    int ascii_text, wide_text;
} layouts[] = {
    [9 - OLDEST] = {24, NONE, 24, 32, 104, 1, NONE, 104, 112, 48, 72},
    [10 - OLDEST] = {24, NONE, 24, 32, 96, 2, NONE, 104, 112, 48, 72},
    [11 - OLDEST] = {56, 8, 48, 32, 56, NONE, 184, 112, 120, 48, 72},
    [12 - OLDEST] = {56, 0, 8, 0, NONE, NONE, NONE, 112, 120, 40, 56},
    [13 - OLDEST] = {72, NONE, 8, 0, NONE, NONE, NONE, 112, 120, 40, 56},
    [14 - OLDEST] = {72, NONE, 8, 0, NONE, NONE, NONE, 112, 120, 40, 56},
    [15 - OLDEST] = {72, NONE, 8, 0, NONE, NONE, NONE, 112, 120, 40, 56},
};

static struct {
    const struct layout *layout;
    int shift;      /* Of each member of an object. */
    int kind_shift; /* Of the bits in a string's state. */
    int (*is_initialized)(void);
    void *(*thread_state)(void);
    int (*line)(const void *code, int byte);
    /* From 3.11, and from 3.12. */
    int (*location)(const void *code, int byte, int *line, int *column, int *end_line, int *end);
    int (*last_byte)(const void *frame);
} python;

static bool bind(const struct object *object)
{
    const char *(*get_version)(void);
    const char *version = BIND_FUNCTION(get_version, object, "Py_GetVersion") ? get_version() : "";
    const size_t minor = strncmp(version, "3.", 2) == 0 ? strtoul(version + 2, NULL, 10) : 0;
    if (minor < OLDEST || minor - OLDEST >= sizeof layouts / sizeof *layouts)
        return false;
    const bool is_free_threaded = symbol_address(object, "_Py_MergeZeroLocalRefcount");
    python.layout = &layouts[minor - OLDEST];
    python.shift = is_free_threaded ? FREE_THREADED_BYTES : 0;
    python.kind_shift = is_free_threaded && minor >= 14 ? 8 : 2;
    return BIND_FUNCTION(python.is_initialized, object, "Py_IsInitialized") &&
           BIND_FUNCTION(python.thread_state, object, "PyGILState_GetThisThreadState") &&
           BIND_FUNCTION(python.line, object, runtime_python.marker) &&
           (BIND_FUNCTION(python.location, object, "PyCode_Addr2Location") || minor < 11) &&
           (BIND_FUNCTION(python.last_byte, object, "PyUnstable_InterpreterFrame_GetLasti") ||
            minor < 12);
}

static uintptr_t member(uintptr_t structure, int offset)
{
    return structure ? peek_word(structure + (uintptr_t)offset) : 0;
}

static uintptr_t object_member(uintptr_t object, int offset)
{
    return member(object, offset + python.shift);
}

/* By name, since a program that embeds Python can have its own copy of a type's symbol. */
static bool has_type(uintptr_t object, const char *name)
{
    const char *found =
        peek(object_member(object_member(object, OBJECT_TYPE), TYPE_NAME), strlen(name) + 1);
    return found && memcmp(found, name, strlen(name) + 1) == 0;
}

static uintptr_t innermost_frame(void)
{
    const uintptr_t first = member((uintptr_t)python.thread_state(), python.layout->thread_frame);
    return python.layout->indirection == NONE ? first : member(first, python.layout->indirection);
}

/* 0 for a frame that only marks an entry into the interpreter. */
static uintptr_t code_of(uintptr_t frame)
{
    const uintptr_t code = member(frame, python.layout->code) & ~(uintptr_t)STACK_REFERENCE_TAGS;
    return has_type(code, "code") ? code : 0;
}

static bool runs_this_thread(void)
{
    const uintptr_t frame = python.is_initialized() ? innermost_frame() : 0;
    return frame && (code_of(frame) || code_of(member(frame, python.layout->previous)));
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
    const uintptr_t state = object_member(string, STRING_STATE) >> python.kind_shift;
    const size_t width = state & 7;
    const bool compact = state >> 3 & 1;
    const bool ascii = state >> 4 & 1;
    const size_t length = object_member(string, OBJECT_SIZE);
    if (!has_type(string, "str") || !compact || width > 4)
        return NULL;
    const int offset = ascii ? python.layout->ascii_text : python.layout->wide_text;
    const char *letters = peek(string + (uintptr_t)(offset + python.shift), (length + 1) * width);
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

static int64_t byte_of(uintptr_t frame, uintptr_t code)
{
    const struct layout *layout = python.layout;
    if (layout->position == NONE)
        return python.last_byte(peek(frame, 1));
    const uintptr_t position = member(frame, layout->position);
    return layout->step == NONE ? (int64_t)(position - code) - layout->instructions
                                : (int64_t)(int32_t)position * layout->step;
}

static void locate(uintptr_t frame, uintptr_t code, bool with_columns, struct ledger_frame *entry)
{
    const int64_t byte = byte_of(frame, code);
    if (python.layout->step == NONE &&
        (byte >= 2 * (int64_t)object_member(code, OBJECT_SIZE) || byte < -2))
        return;
    /* A free-threaded build may take a lock for the line alone. */
    int line = python.shift ? 1 : python.line(peek(code, 1), (int)byte);
    int column = 0;
    int end_line = 0;
    int end = 0;
    if (line > 0 && python.location && (with_columns || python.shift))
        python.location(peek(code, 1), (int)byte, &line, &column, &end_line, &end);
    entry->place = line > 0 ? (uint64_t)line : 0;
    if (with_columns && column >= 0 && column < UINT8_MAX && end > 0) {
        entry->column = (uint8_t)column;
        entry->end_column = end_line == line && end < UINT8_MAX ? (uint8_t)end : UINT8_MAX;
    }
}

static void add_frames(struct stack *stack)
{
    bool in_machinery = false;
    uintptr_t frame = innermost_frame();
    for (size_t walked = 0; frame && walked < WALKED_MOST;
         walked++, frame = member(frame, python.layout->previous)) {
        const uintptr_t code = code_of(frame);
        const char *file = code ? text_of(object_member(code, python.layout->file)) : NULL;
        /* The interpreter's own frames, of which the second lies under a specialised constructor.
         */
        if (!file || strcmp(file, "<shim>") == 0 || strcmp(file, "__init__") == 0)
            continue;
        /* One frame stands for each passage through it. */
        const bool was_in_machinery = in_machinery;
        in_machinery = strncmp(file, IMPORT_MACHINERY, strlen(IMPORT_MACHINERY)) == 0;
        stack->importing = stack->importing || in_machinery;
        if (in_machinery && was_in_machinery)
            continue;
        const bool own = !path_is_installed(file);
        struct ledger_frame entry = {.kind = FRAME_PYTHON, .file = entry_text(file)};
        const char *name = text_of(object_member(code, python.layout->name));
        entry.function = entry_text(name ? name : "");
        locate(frame, code, own && !stack->has_own, &entry);
        if (!stack_add(stack, entry, own))
            return;
    }
}

const struct runtime runtime_python = {.marker = "PyCode_Addr2Line",
                                       .bind = bind,
                                       .runs_this_thread = runs_this_thread,
                                       .add_frames = add_frames};
