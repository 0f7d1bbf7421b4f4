#include "program/record/record.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "inside/shared/site_ledger.h"
#include "program/record/symbols/symbols.h"
#include "sys/self.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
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
    const struct site_ledger *ledger;
    json_t *owned;   /* By path: whether it is the user's own. */
    json_t *objects; /* By path, then by address: an array of frames. */
    /* Of the object that is being resolved. */
    const char *object;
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
            const size_t letters =
                text_starts(at, "operator()") ? strlen("operator()") : strcspn(at, "(");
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

static void add_found(void *context, size_t index, const char *function, const char *file, int line)
{
    struct resolution *resolution = context;
    char *name = function ? short_name(function) : NULL;
    const bool own = is_own(resolution, resolution->object) && (!file || is_own(resolution, file));
    json_array_append_new(
        json_array_get(resolution->lists, index),
        frame_record(name, file, line > 0 ? (uint64_t)line : 0, resolution->object, own));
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
    if (!json_object_get(addresses, key))
        json_object_set_new(addresses, key, json_array());
    return json_object_get(addresses, key);
}

static double address_as_key(const void *address)
{
    return (double)*(const uint64_t *)address;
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
    resolution->object = object;
    resolution->lists = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(resolution->lists, list_for(resolution, object, addresses[i]));
    struct stat facts;
    if (resolve && stat(object, &facts) == 0 && S_ISREG(facts.st_mode))
        resolve(&(struct symbol_request){.path = object,
                                         .addresses = addresses,
                                         .count = count,
                                         .wants_lines = is_own(resolution, object),
                                         .found = add_found,
                                         .context = resolution});
    for (size_t i = 0; i < count; i++)
        if (!json_array_size(json_array_get(resolution->lists, i)))
            add_found(resolution, i, NULL, NULL, 0);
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

/* Native frames come as the lists have them so far. */
static json_t *frames_of(struct resolution *resolution, const struct ledger_stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; stack->described && i < stack->depth && i < FRAMES_MOST; i++) {
        const struct ledger_frame frame = stack->frames[i];
        char *file = ledger_text(resolution->ledger, frame.file);
        char *function = ledger_text(resolution->ledger, frame.function);
        if (frame.function)
            json_array_append_new(
                frames, frame_record(function, file, frame.place, NULL, is_own(resolution, file)));
        else if (!strstr(file, "/libgemmfault"))
            json_array_extend(frames, list_for(resolution, file, frame.place));
        free(function);
        free(file);
    }
    return frames;
}

json_t *frames_resolve(const struct site_ledger *ledger, const struct ledger_stack *const *stacks,
                       size_t count, char **unresolved)
{
    struct resolution resolution = {
        .ledger = ledger, .owned = json_object(), .objects = json_object()};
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
    return all;
}
