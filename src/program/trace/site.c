#include "program/trace/tracing.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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

/* Every allocation passes through these. */
static bool only_allocates(const json_t *frame)
{
    const char *function = record_text(frame, "function");
    const char *object = last_part(record_text(frame, "object"));
    return strcasestr(function, "alloc") || is_constructor(function) ||
           strstr(function, "operator new") || text_starts(object, "libc.so") ||
           text_starts(object, "libstdc++") || text_starts(record_text(frame, "file"), "<frozen");
}

/* A line of Python in a package says more than the function in C that it called. */
static int worth_of(const json_t *frame)
{
    if (record_flag(frame, "own"))
        return record_has(frame, "function") || record_has(frame, "file") ? 5 : 3;
    if (only_allocates(frame))
        return 1;
    if (record_has(frame, "file"))
        return 4;
    return record_has(frame, "function") ? 2 : 0;
}

const json_t *site_frame(const json_t *frames)
{
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        /* Nor does it help to hear that the program began at its beginning. */
        if (record_is(frame, "function", "_start"))
            break;
        if (!best || worth_of(frame) > worth_of(best))
            best = frame;
    }
    return best;
}

char *site_text(const json_t *frame)
{
    const char *function = record_text(frame, "function");
    const char *object = last_part(record_text(frame, "object"));
    if (!record_has(frame, "file"))
        return *object ? text_format("%s in %s", *function ? function : "a function", object)
                       : text_copy("other places");
    const char *path = record_text(frame, "file");
    const char *file = last_part(path);
    /* Such a name needs its package. */
    const char *folder = text_starts(file, "__") && file > path
                             ? memrchr(path, '/', (size_t)(file - path - 1))
                             : NULL;
    char *text = text_copy(folder ? folder + 1 : file);
    if (record_has(frame, "line"))
        text_add(&text, "", ":%zu", record_count(frame, "line"));
    if (*function && strcmp(function, "<module>") != 0)
        text_add(&text, " ", "in %s", function);
    return text;
}

static void add_ids(json_t *ids, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++) {
        const double id = value_real(json_array_get(more, i));
        size_t place = 0;
        while (value_real(json_array_get(ids, place)) < id)
            place++;
        if (id >= 1 && value_real(json_array_get(ids, place)) != id)
            json_array_insert_new(ids, place, value_of_real(id));
    }
}

static void add_stack(struct site *site, const struct stack_cost *stack)
{
    if (stack->seconds > site->stack_seconds || !site->stack) {
        site->stack = stack->frames;
        site->stack_seconds = stack->seconds;
    }
    add_ids(site->row_ids, stack->row_ids);
    site->blocks += stack->blocks;
    site->bytes_min = fmin(site->bytes_min, stack->bytes_min);
    site->bytes_max = fmax(site->bytes_max, stack->bytes_max);
    site->faulted_bytes += stack->faulted_bytes;
    site->refaulted_bytes += stack->refaulted_bytes;
    site->huge_bytes += stack->faulted_bytes * stack->huge_share;
    site->seconds += stack->seconds;
    site->refault_seconds += stack->refault_seconds;
}

static double seconds_of(const void *site)
{
    return ((const struct site *)site)->seconds;
}

struct site *sites_of(const struct run_cost *costs, size_t run_count, size_t *count)
{
    struct site *sites = NULL;
    json_t *places = json_object();
    *count = 0;
    for (const struct run_cost *cost = costs; cost < costs + run_count; cost++) {
        for (size_t i = 0; i < cost->count; i++) {
            const struct stack_cost *stack = &cost->stacks[i];
            if (stack->is_call || !(stack->seconds > 0))
                continue;
            const json_t *frame = site_frame(stack->frames);
            char *key = record_key(frame ? frame : json_null());
            text_add(&key, " ", "%d", stack->is_startup);
            if (!json_object_get(places, key)) {
                json_object_set_new(places, key, json_integer((json_int_t)*count));
                sites = heap_grow(sites, *count, sizeof *sites);
                sites[(*count)++] = (struct site){.frame = frame,
                                                  .row_ids = json_array(),
                                                  .is_startup = stack->is_startup,
                                                  .bytes_min = NAN,
                                                  .bytes_max = NAN};
            }
            if (sites)
                add_stack(&sites[json_integer_value(json_object_get(places, key))], stack);
            free(key);
        }
    }
    json_decref(places);
    sort_by(sites, *count, sizeof *sites, seconds_of, DESCENDING);
    return sites;
}

void sites_free(struct site *sites, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_decref(sites[i].row_ids);
    free(sites);
}
