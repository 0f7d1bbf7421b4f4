/*
 * The calls of R, from its chain of *contexts*. The layouts are those of src/include/Defn.h in R 4,
 * which installs no header for them. There are lines only where R has kept *source references*.
 */
#include "inside/observer/language.h"
#include "sys/bare/proc.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

enum { WALKED_MOST = 256, CALLS_MOST = 128, LINKS_MOST = 64, PATH_MOST = 1024 };
enum node_type { SYMBOL = 1, PAIR = 2, CLOSURE = 3, ENVIRONMENT = 4, CALL = 6, LETTERS = 9 };
enum vector_type { INTEGERS = 13, STRINGS = 16, LIST = 19, BYTECODE = 21 };
/* Offsets in a node. A symbol's name is its head, and the scope of a closure is its tag. */
enum { ATTRIBUTES = 8, HEAD = 32, TAIL = 40, TAG = 48, VECTOR_LENGTH = 32, VECTOR_DATA = 48 };
/* In the kind of a context, and in a source reference. */
enum { OF_FUNCTION = 4, FIRST_LINE = 0, LAST_LINE = 2 };

struct context {
    uintptr_t outer;
    int kind;
    sigjmp_buf jump;
    int protections, depth;
    uintptr_t promises, function, parent, call, environment, on_exit, ending[2], memory;
    int flags[3];
    /* Where its caller was. R 4.4 put `place` here, and one more member before the reference. */
    uintptr_t bytecode, counter;
    union {
        struct {
            uintptr_t stacks[5], reference;
        } older;
        struct {
            intptr_t place;
            uintptr_t stacks[6], reference;
        } newer;
    };
};

/* The addresses of its variables. */
static struct {
    uintptr_t context, reference, in_bytecode, global, base;
    const void *(*current_reference)(int skip);
} r;

static bool bind(const struct object *object)
{
    r.context = symbol_address(object, runtime_r.marker);
    r.reference = symbol_address(object, "R_Srcref");
    r.in_bytecode = symbol_address(object, "R_InBCInterpreter");
    r.global = symbol_address(object, "R_GlobalEnv");
    r.base = symbol_address(object, "R_BaseNamespace");
    return r.global && r.base && BIND_FUNCTION(r.current_reference, object, "R_GetCurrentSrcref");
}

static bool is(uintptr_t node, unsigned type)
{
    return (peek_word(node) & 31) == type;
}

/* 0 unless the node has that type. */
static uintptr_t part(uintptr_t node, unsigned type, uintptr_t offset)
{
    return is(node, type) ? peek_word(node + offset) : 0;
}

/* Of a vector that keeps its own data, as a compact sequence does not. */
static const void *element_at(uintptr_t vector, unsigned type, size_t index, size_t bytes)
{
    const bool is_compact = peek_word(vector) >> 7 & 1;
    return index < part(vector, type, VECTOR_LENGTH) && !is_compact
               ? peek(vector + VECTOR_DATA + index * bytes, bytes)
               : NULL;
}

static uintptr_t element(uintptr_t vector, unsigned type, size_t index)
{
    const uintptr_t *node = element_at(vector, type, index, sizeof *node);
    return node ? *node : 0;
}

static int integer(uintptr_t vector, size_t index)
{
    const int *number = element_at(vector, INTEGERS, index, sizeof *number);
    return number ? *number : -1;
}

/* Of a symbol, or of the first of some strings; else "". */
static const char *text_of(uintptr_t node)
{
    const uintptr_t letters = is(node, SYMBOL) ? peek_word(node + HEAD) : element(node, STRINGS, 0);
    const size_t length = part(letters, LETTERS, VECTOR_LENGTH);
    const char *text = length ? peek(letters + VECTOR_DATA, length + 1) : NULL;
    return text && !text[length] ? text : "";
}

static uintptr_t named(uintptr_t pairs, const char *name)
{
    for (size_t i = 0; is(pairs, PAIR) && i < LINKS_MOST; i++, pairs = peek_word(pairs + TAIL))
        if (strcmp(text_of(peek_word(pairs + TAG)), name) == 0)
            return peek_word(pairs + HEAD);
    return 0;
}

/* An environment has its variables in one chain of pairs, or in a table of such chains. */
static uintptr_t variable(uintptr_t environment, const char *name)
{
    const uintptr_t table = part(environment, ENVIRONMENT, TAG);
    uintptr_t value = named(part(environment, ENVIRONMENT, HEAD), name);
    for (size_t i = 0; !value && i < part(table, LIST, VECTOR_LENGTH) && i < LINKS_MOST; i++)
        value = named(element(table, LIST, i), name);
    return value;
}

static uintptr_t attribute(uintptr_t node, const char *name)
{
    return node ? named(peek_word(node + ATTRIBUTES), name) : 0;
}

/* The last name in `f`, `package::f` or `list$f`. */
static const char *name_of(const struct context *context)
{
    uintptr_t callee = part(context->call, CALL, HEAD);
    const char *joint = text_of(part(callee, CALL, HEAD));
    if (*joint == ':' || *joint == '$')
        callee = part(part(part(callee, CALL, TAIL), PAIR, TAIL), PAIR, HEAD);
    return *text_of(callee) ? text_of(callee) : "<anonymous>";
}

/* NULL for the user's own. Every package's scope leads through its imports to that of base. */
static const char *package_of(const struct context *context)
{
    static const char imports[] = "imports:";
    uintptr_t scope = part(context->function, CLOSURE, TAG);
    for (size_t i = 0; scope && i < LINKS_MOST; i++, scope = part(scope, ENVIRONMENT, TAIL)) {
        const char *name = text_of(attribute(scope, "name"));
        if (scope == peek_word(r.global))
            return NULL;
        if (scope == peek_word(r.base))
            break;
        if (strncmp(name, imports, strlen(imports)) == 0)
            return name + strlen(imports);
    }
    return "base";
}

static uintptr_t reference_in_bytecode(const struct context *context, intptr_t place)
{
    enum { TABLES_MOST = 4 };
    const uintptr_t constants = part(context->bytecode, BYTECODE, TAIL);
    const uintptr_t code = part(context->bytecode, BYTECODE, HEAD) + VECTOR_DATA;
    const size_t index =
        place > 0 ? (size_t)place : (peek_word(context->counter) - code) / sizeof code;
    for (size_t back = 1; back <= TABLES_MOST; back++) {
        const uintptr_t table =
            element(constants, LIST, part(constants, LIST, VECTOR_LENGTH) - back);
        if (strcmp(text_of(attribute(table, "class")), "srcrefsIndex") == 0)
            return element(constants, LIST, (size_t)integer(table, index));
    }
    return 0;
}

/* The statement that made that call; or, for NULL, the one that is running. */
static uintptr_t reference_before(const struct context *context)
{
    if (!context)
        return peek_word(r.reference) == peek_word(r.in_bytecode)
                   ? (uintptr_t)r.current_reference(0)
                   : peek_word(r.reference);
    /* A place in bytecode is a small number, where older versions have a node. */
    const bool is_newer = !peek(context->older.stacks[0], 1);
    const uintptr_t reference = is_newer ? context->newer.reference : context->older.reference;
    return reference == peek_word(r.in_bytecode)
               ? reference_in_bytecode(context, is_newer ? context->newer.place : 0)
               : reference;
}

static uint16_t file_of(uintptr_t reference)
{
    static char path[PATH_MOST];
    const uintptr_t file = attribute(reference, "srcfile");
    const char *name = text_of(variable(file, "filename"));
    const char *folder = *name == '/' ? "" : text_of(variable(file, "wd"));
    if (!*name ||
        snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", name) >= PATH_MOST)
        return 0;
    return entry_text(path);
}

/* A lazy argument runs inside another's call, and so a statement counts only within its function.
 */
static struct ledger_frame own_frame(const struct context *context, const struct context *inner)
{
    const uintptr_t whole = attribute(context->function, "srcref");
    const uintptr_t statement = whole ? reference_before(inner) : 0;
    const int line = integer(statement, FIRST_LINE);
    const bool is_within = line > 0 && statement != whole && line >= integer(whole, FIRST_LINE) &&
                           line <= integer(whole, LAST_LINE) &&
                           attribute(statement, "srcfile") == attribute(whole, "srcfile");
    return (struct ledger_frame){.kind = FRAME_R,
                                 .file = file_of(whole),
                                 .function = entry_text(name_of(context)),
                                 .place = is_within ? (uint64_t)line : 0};
}

static bool runs_this_thread(void)
{
    return is_first_thread() && peek(peek_word(r.context), sizeof(struct context));
}

/*
 * The function in whose code that call is written, or NULL for the top level. Those in between only
 * evaluate a lazy argument. `inner` becomes the call that it was making.
 */
static const struct context *caller_of(const struct context *call, const struct context **inner)
{
    const struct context *next = NULL;
    const struct context *before = *inner = call;
    const struct context *context = call;
    for (size_t i = 0; i < WALKED_MOST && (context = peek(context->outer, sizeof *context)); i++) {
        if (!(context->kind & OF_FUNCTION))
            continue;
        if (context->environment == call->parent) {
            *inner = before;
            return context;
        }
        next = next ? next : context;
        before = context;
    }
    return call->parent == peek_word(r.global) ? NULL : next;
}

/* Whether it is the evaluation, by eval, of a statement that source has read. */
static bool is_script(const struct context *context)
{
    const struct context *unused;
    const struct context *eval =
        context->environment == peek_word(r.global) ? caller_of(context, &unused) : NULL;
    const struct context *reader = eval ? caller_of(eval, &unused) : NULL;
    return reader && strstr(name_of(reader), "source");
}

static void add_frames(struct stack *stack)
{
    const struct context *inner = NULL;
    const struct context *context = peek(peek_word(r.context), sizeof *context);
    for (size_t i = 0; context && !(context->kind & OF_FUNCTION) && i < WALKED_MOST; i++)
        context = peek(context->outer, sizeof *context);
    for (size_t walked = 0; context && !is_script(context) && walked < CALLS_MOST; walked++) {
        const char *package = is(context->function, CLOSURE) ? package_of(context) : "base";
        const struct ledger_frame frame =
            package ? (struct ledger_frame){.kind = FRAME_R_PACKAGE,
                                            .file = entry_text(package),
                                            .function = entry_text(name_of(context))}
                    : own_frame(context, inner);
        if (!stack_add(stack, frame, !package))
            return;
        context = caller_of(context, &inner);
    }
    const uintptr_t statement = context ? reference_before(inner) : 0;
    const int line = integer(statement, FIRST_LINE);
    stack_add(stack,
              (struct ledger_frame){.kind = FRAME_R,
                                    .file = file_of(statement),
                                    .function = entry_text(TOP_LEVEL),
                                    .place = line > 0 ? (uint64_t)line : 0},
              true);
}

const struct runtime runtime_r = {.marker = "R_GlobalContext",
                                  .bind = bind,
                                  .runs_this_thread = runs_this_thread,
                                  .add_frames = add_frames};
