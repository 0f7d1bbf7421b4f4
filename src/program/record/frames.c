#include "program/record/record.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "inside/shared/site_ledger.h"
#include "inside/shared/variables.h"
#include "program/record/symbols/symbols.h"
#include "sys/self.h"

#include <ctype.h>
#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The program could have written anything there. The caller frees it. */
static char *ledger_text(const struct site_ledger *ledger, uint32_t slot)
{
    const uint32_t end = slot && slot <= LEDGER_TEXTS ? ledger->texts[slot - 1].end : 0;
    const uint32_t start = end ? ledger->texts[slot - 1].start : 0;
    return start < end && end <= LEDGER_TEXT_BYTES
               ? text_format("%.*s", (int)(end - start), ledger->text + start)
               : text_copy("");
}

static bool is_in_conda(const char *path)
{
    char *folder = text_copy(path);
    bool found = false;
    for (char *slash; !found && (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        char *mark = text_format("%s/conda-meta", folder);
        found = access(mark, F_OK) == 0;
        free(mark);
    }
    free(folder);
    return found;
}

struct resolution {
    const struct frame_request *request;
    json_t *owned;   /* By path: whether it is the user's own. */
    json_t *objects; /* By path or text of an image, then by address: an array of frames. */
    json_t *lines;   /* By number and path: the text, or null. */
    /* Of the object that is being resolved. */
    const char *object; /* NULL for an image. */
    time_t built;
    json_t *lists;
};

static bool is_own(struct resolution *resolution, const char *path)
{
    if (!json_object_get(resolution->owned, path))
        json_object_set_new_nocheck(
            resolution->owned, path,
            json_boolean(*path && !path_is_installed(path) && !is_in_conda(path)));
    return json_is_true(json_object_get(resolution->owned, path));
}

/* Templates and parameters can take thousands of letters, and the line says more. */
static char *short_name(const char *function)
{
    const char *hidden = "(anonymous namespace)::";
    char *name = text_copy(function);
    size_t length = 0;
    int nesting = 0;
    for (const char *at = function;
         *at && (nesting || *at != '(' || text_starts(at, hidden) || !length); at++) {
        if (!nesting && text_starts(at, "operator")) {
            size_t letters =
                text_starts(at, "operator()") ? strlen("operator()") : strcspn(at, "(");
            for (size_t i = 0; i < letters; i++)
                letters = at[i] == '<' && isalpha((unsigned char)at[i + 1]) ? i : letters;
            length += (size_t)sprintf(name + length, "%.*s", (int)letters, at);
            break;
        }
        if (text_starts(at, hidden))
            at += strlen(hidden) - 1;
        else if (*at == '<' || (*at == '>' && nesting))
            nesting += *at == '<' ? 1 : -1;
        else if (!nesting && *at == ' ')
            length = 0; /* That was the type of its result. */
        else if (!nesting)
            name[length++] = *at;
    }
    name[length] = '\0';
    return name;
}

static json_t *frame_record(const char *function, const char *file, uint64_t line,
                            const char *object, bool own)
{
    json_t *frame = json_object();
    record_set_text(frame, "function", function && *function ? function : NULL);
    record_set_text(frame, "file", file && *file ? file : NULL);
    record_set_real(frame, "line", line && line < INT32_MAX ? (double)line : (double)NAN);
    record_set_text(frame, "object", object);
    record_set_flag(frame, "own", own);
    return frame;
}

/* "" unless the frame is the user's own. */
static const char *line_of(struct resolution *resolution, const json_t *frame, time_t written_by)
{
    if (!resolution->request->wants_source || !record_flag(frame, "own"))
        return "";
    char *key = text_format("%zu %s", record_count(frame, "line"), record_text(frame, "file"));
    if (!json_object_get(resolution->lines, key)) {
        char *line =
            source_line(record_text(frame, "file"), record_count(frame, "line"), written_by);
        json_object_set_new_nocheck(resolution->lines, key, value_of_text(line ? line : ""));
        free(line);
    }
    const char *line = value_string(json_object_get(resolution->lines, key));
    free(key);
    return line;
}

static void set_source(json_t *frame, const char *line)
{
    char *copy = text_copy(line);
    record_give_text(frame, "source", source_shortened(copy));
    free(copy);
}

/* From "julia_step_58" or "japi1_+_104.2". NULL for any other. */
static char *julia_name(const char *symbol)
{
    if (!text_starts(symbol, "julia_") && !text_starts(symbol, "japi1_") &&
        !text_starts(symbol, "japi3_") && !text_starts(symbol, "jfptr_"))
        return NULL;
    const char *name = symbol + strlen("julia_");
    const char *number = strrchr(name, '_');
    return number && isdigit((unsigned char)number[1])
               ? text_format("%.*s", (int)(number - name), name)
               : NULL;
}

/* Julia ends the name of an inlined function with a semicolon, and names what is no function. */
static char *julia_inlined_name(const char *function)
{
    if (text_starts(function, "macro expansion"))
        return NULL;
    return text_starts(function, "top-level scope")
               ? text_copy(TOP_LEVEL)
               : text_format("%.*s", (int)strcspn(function, ";"), function);
}

/* Around a macro of Base, such as @time, the top level has a line number of the macro's file. */
static bool has_line_of_macro(const json_t *inner_frames, const char *name)
{
    const json_t *inner = json_array_get(inner_frames, json_array_size(inner_frames) - 1);
    return name && strcmp(name, TOP_LEVEL) == 0 && inner && !*record_text(inner, "function") &&
           !json_is_true(record_get(inner, "own"));
}

static void add_found(void *context, size_t index, const char *function, const char *file, int line)
{
    struct resolution *resolution = context;
    const char *object = resolution->object;
    char *name = function ? julia_name(function) : NULL;
    const bool is_julia = name || !object;
    if (function && !name)
        name = is_julia ? julia_inlined_name(function) : short_name(function);
    json_t *frames = json_array_get(resolution->lists, index);
    const bool has_line = line > 0 && !has_line_of_macro(frames, name);
    /* The files of its Base have no folder. */
    const bool own = object ? is_own(resolution, object) && (!file || is_own(resolution, file))
                            : file && *file == '/' && is_own(resolution, file);
    json_t *frame = frame_record(name, file, has_line ? (uint64_t)line : 0, object, own);
    record_set_text(frame, "language", is_julia ? "julia" : NULL);
    set_source(frame, line_of(resolution, frame, resolution->built));
    json_array_append_new(frames, frame);
    free(name);
}

/* The list that the frames at a native address go into. */
static json_t *list_for(struct resolution *resolution, const char *object, uint64_t address)
{
    if (!json_object_get(resolution->objects, object))
        json_object_set_new_nocheck(resolution->objects, object, json_object());
    json_t *addresses = json_object_get(resolution->objects, object);
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, address);
    return array_under(addresses, key);
}

static double address_as_key(const void *address)
{
    return (double)*(const uint64_t *)address;
}

/* libdw lays out the sections that take memory, and so puts the code at 0 if there is no other. */
static void keep_only_code(char *image, size_t bytes)
{
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    Elf64_Shdr section;
    for (size_t i = 0; header.e_shoff <= bytes && i < header.e_shnum &&
                       i < (bytes - header.e_shoff) / sizeof section;
         i++) {
        char *place = image + header.e_shoff + i * sizeof section;
        memcpy(&section, place, sizeof section);
        if (!(section.sh_flags & SHF_EXECINSTR && section.sh_size))
            section.sh_flags &= ~(Elf64_Xword)SHF_ALLOC;
        section.sh_addr = 0;
        memcpy(place, &section, sizeof section);
    }
}

/* A copy of the image that a text stands for, with a zero after it; or NULL. */
static char *image_of(const struct site_ledger *ledger, const char *text, size_t *bytes)
{
    char *rest;
    const size_t start = strtoul(text, &rest, 10);
    *bytes = strtoul(rest, NULL, 10);
    return *bytes && start < LEDGER_IMAGE_BYTES && *bytes <= LEDGER_IMAGE_BYTES - start
               ? memcpy(heap_array(*bytes + 1, 1), ledger->images + start, *bytes)
               : NULL;
}

/* A file with an image of compiled code, or -1. */
static int open_image(const struct site_ledger *ledger, const char *text)
{
    size_t bytes;
    char *image = image_of(ledger, text, &bytes);
    const int file = image && bytes >= sizeof(Elf64_Ehdr) ? memfd_create("image", MFD_CLOEXEC) : -1;
    if (file >= 0)
        keep_only_code(image, bytes);
    const bool is_whole = file >= 0 && write(file, image, bytes) == (ssize_t)bytes;
    free(image);
    if (file >= 0 && !is_whole)
        close(file);
    return is_whole ? file : -1;
}

static void resolve_object(struct resolution *resolution, symbol_resolver *resolve,
                           const char *object, json_t *wanted)
{
    uint64_t *addresses = heap_array(json_object_size(wanted), sizeof *addresses);
    size_t count = 0;
    const char *key;
    json_t *list;
    json_object_foreach (wanted, key, list)
        addresses[count++] = strtoull(key, NULL, 10);
    sort_by(addresses, count, sizeof *addresses, address_as_key, ASCENDING);
    resolution->lists = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(resolution->lists, list_for(resolution, object, addresses[i]));
    const int image = *object == '/' ? -1 : open_image(resolution->request->ledger, object);
    char *path = image < 0 ? text_copy(object) : text_format("/proc/self/fd/%d", image);
    struct stat facts = {0};
    const bool is_file = *path == '/' && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    resolution->object = *object == '/' ? object : NULL;
    resolution->built = image < 0 ? facts.st_mtime : resolution->request->started;
    if (resolve && is_file)
        resolve(&(struct symbol_request){.path = path,
                                         .addresses = addresses,
                                         .count = count,
                                         .wants_lines = image >= 0 || is_own(resolution, object),
                                         .found = add_found,
                                         .context = resolution});
    for (size_t i = 0; i < count; i++)
        if (!json_array_size(json_array_get(resolution->lists, i)))
            add_found(resolution, i, NULL, NULL, 0);
    if (image >= 0)
        close(image);
    free(path);
    json_decref(resolution->lists);
    free(addresses);
}

static symbol_resolver *load_resolver(char **unresolved)
{
    /* libdw would fetch debug information from there, however long it takes. */
    unsetenv("DEBUGINFOD_URLS");
    struct error error;
    char *path = self_module(SYMBOLS_MODULE, &error);
    void *module = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (!module)
        *unresolved = text_copy(path ? dlerror() : error.message);
    free(path);
    symbol_resolver *resolve = NULL;
    if (module)
        memcpy(&resolve, &(void *){dlsym(module, SYMBOLS_ENTRY)}, sizeof resolve);
    return resolve;
}

/* The latest that the program has given for a file, or NULL. The caller frees it. */
static char *cell_of(const struct site_ledger *ledger, uint16_t file)
{
    const uint32_t count = ledger->cell_count;
    for (uint32_t back = 1; file && back <= count && back <= LEDGER_CELLS; back++) {
        const struct ledger_cell *cell = &ledger->cells[(count - back) % LEDGER_CELLS];
        if (cell->file != file)
            continue;
        char *text = ledger_text(ledger, cell->image);
        char *image = image_of(ledger, text, &(size_t){0});
        free(text);
        return image;
    }
    return NULL;
}

static json_t *interpreted_frame(struct resolution *resolution, struct ledger_frame entry,
                                 const char *file)
{
    const struct frame_request *request = resolution->request;
    char *function = ledger_text(request->ledger, entry.function);
    char *cell = cell_of(request->ledger, entry.file);
    char *title = source_line_in(cell, 0);
    json_t *frame = entry.kind == FRAME_R_PACKAGE
                        ? frame_record(function, NULL, 0, file, false)
                        : frame_record(function, title ? title : file, entry.place, NULL,
                                       entry.kind == FRAME_R || is_own(resolution, file));
    record_set_text(frame, "language", entry.kind == FRAME_PYTHON ? "python" : "r");
    char *in_cell = request->wants_source && entry.place ? source_line_in(cell, entry.place) : NULL;
    const char *line = in_cell ? in_cell : cell ? "" : line_of(resolution, frame, request->started);
    set_source(frame, line);
    if (entry.column < entry.end_column && entry.column < strlen(line)) {
        char *expression =
            text_format("%.*s", entry.end_column - entry.column, line + entry.column);
        record_give_text(frame, "callee", source_callee(text_trim(expression)));
        free(expression);
    }
    free(in_cell);
    free(title);
    free(cell);
    free(function);
    return frame;
}

/* Native frames come as the lists have them so far. */
static json_t *frames_of(struct resolution *resolution, const struct ledger_stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; stack->described && i < stack->depth && i < FRAMES_MOST; i++) {
        const struct ledger_frame frame = stack->frames[i];
        char *file = ledger_text(resolution->request->ledger, frame.file);
        if (frame.kind != FRAME_NATIVE && frame.kind != FRAME_JULIA)
            json_array_append_new(frames, interpreted_frame(resolution, frame, file));
        else if (!path_is_ours(file))
            json_array_extend(frames, list_for(resolution, file, frame.place));
        free(file);
    }
    return frames;
}

json_t *frames_resolve(const struct frame_request *request, char **unresolved)
{
    const struct ledger_stack *const *stacks = request->stacks;
    const size_t count = request->count;
    struct resolution resolution = {.request = request,
                                    .owned = json_object(),
                                    .objects = json_object(),
                                    .lines = json_object()};
    /* A first pass collects the addresses. */
    for (size_t i = 0; i < count; i++)
        json_decref(frames_of(&resolution, stacks[i]));
    symbol_resolver *resolve =
        json_object_size(resolution.objects) ? load_resolver(unresolved) : NULL;
    const char *object;
    json_t *wanted;
    json_object_foreach (resolution.objects, object, wanted)
        resolve_object(&resolution, resolve, object, wanted);
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(all, frames_of(&resolution, stacks[i]));
    json_decref(resolution.objects);
    json_decref(resolution.owned);
    json_decref(resolution.lines);
    return all;
}
