#include "program/trace/tracing.h"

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
static bool only_allocates(const struct frame *frame)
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
    if (only_allocates(frame))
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
    if (!frame || (!*frame->file && !*last_part(frame->object)))
        return text_copy("other places");
    const char *function = frame->function;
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
    if (*function && strcmp(function, "<module>") != 0)
        text_add(&text, " ", "in %s", function);
    return text;
}

static void add_id(json_t *ids, size_t id)
{
    size_t place = 0;
    while (value_real(json_array_get(ids, place)) < (double)id)
        place++;
    if (id && value_real(json_array_get(ids, place)) != (double)id)
        json_array_insert_new(ids, place, json_integer((json_int_t)id));
}

static void add_stack(struct site *site, const struct stack_cost *stack)
{
    if (stack->seconds > site->costliest->seconds)
        site->costliest = stack;
    site->blocks += stack->blocks;
    site->bytes_min = fmin(site->bytes_min, stack->sample->bytes_min);
    site->bytes_max = fmax(site->bytes_max, stack->sample->bytes_max);
    site->faulted_bytes += stack->faulted_bytes;
    site->refaulted_bytes += stack->refaulted_bytes;
    site->huge_bytes += stack->faulted_bytes * stack->huge_share;
    site->seconds += stack->seconds;
    site->refault_seconds += stack->refault_seconds;
}

/* Both are by ids, and the second has a place for start-up and one for the rest. */
struct site_index {
    const struct frame **frames;
    size_t *sites; /* From 1. */
};

/* NULL if it cost nothing. Valid until the next call. */
static struct site *site_of(struct tracing *tracing, const struct site_index *index,
                            const struct stack_cost *stack)
{
    if (stack_is(stack, "call") || !(stack->seconds > 0))
        return NULL;
    const struct frame *frame = index->frames[stack->sample->stack->id - 1];
    size_t *place = &index->sites[2 * (frame ? frame->id : 0) + stack->is_startup];
    if (!*place) {
        APPEND(tracing, site,
               (struct site){.frame = frame,
                             .costliest = stack,
                             .row_ids = json_array(),
                             .bytes_min = NAN,
                             .bytes_max = NAN});
        *place = tracing->site_count;
    }
    return &tracing->sites[*place - 1];
}

static double seconds_of(const void *site)
{
    return ((const struct site *)site)->seconds;
}

void sites_find(struct tracing *tracing)
{
    const struct profile *profile = tracing->profile;
    const struct site_index index = {heap_array(profile->stack_count, sizeof(const struct frame *)),
                                     heap_array(2 * (profile->frame_count + 1), sizeof(size_t))};
    for (size_t i = 0; i < profile->stack_count; i++)
        index.frames[i] = site_frame(profile->stacks[i]);
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        for (size_t i = 0; i < cost->count; i++) {
            struct site *site = site_of(tracing, &index, &cost->stacks[i]);
            if (site)
                add_stack(site, &cost->stacks[i]);
        }
        for (size_t i = 0; cost->count && i < cost->run->link_count; i++) {
            const struct shape_link *link = &cost->run->links[i];
            const struct site *site = site_of(tracing, &index, &cost->stacks[link->sample]);
            if (site)
                add_id(site->row_ids, tracing->calls.row_ids[link->shape->id]);
        }
    }
    free(index.frames);
    free(index.sites);
    sort_by(tracing->sites, tracing->site_count, sizeof *tracing->sites, seconds_of, DESCENDING);
}
