#include "program/trace/tracing.h"

#include "base/record.h"
#include "output/views/views.h"

#include <stdlib.h>
#include <string.h>

enum { BARS_MOST = 15 };
/* Of the whole cost; less is not worth a bar. */
#define SHARE_LEAST 0.005

static void add_bar(json_t *bars, char *name, const char *phase, double seconds, double refaults)
{
    json_t *bar = json_object();
    record_give_text(bar, "site", name);
    record_set_real(bar, "cost_seconds", seconds);
    record_set_real(bar, "refaults", refaults);
    record_set_real(bar, phase, seconds - refaults);
    json_array_append_new(bars, bar);
}

void view_site_plot(const struct tracing *tracing, struct page *page)
{
    const struct run_cost *sum = &tracing->sum;
    json_t *bars = json_array();
    for (size_t i = 0; i < tracing->site_count && json_array_size(bars) < BARS_MOST; i++) {
        const struct site *site = &tracing->sites[i];
        if (!site->costliest->is_startup && site->seconds >= SHARE_LEAST * sum->seconds)
            add_bar(bars, site_text(site->frame), "first_touches", site->seconds,
                    site->refault_seconds);
    }
    if (sum->call_seconds > 0)
        add_bar(bars, text_copy("repeated in BLAS calls"), "other_faults", sum->call_seconds, 0);
    add_bar(bars, text_copy("start-up"), "other_faults", sum->startup_seconds, 0);
    add_bar(bars, text_copy("unexplained"), "other_faults", sum->unexplained_seconds, 0);
    page->plot = (struct plot){
        .title = text_format("Page faults cost about %s of %s", view_seconds(sum->seconds).text,
                             view_seconds(sum->run_seconds).text),
        .rows = bars,
        .bare_names = true,
        .value = "cost_seconds",
        .label = "seconds",
        .phases = value_of_spaced("refaults first_touches other_faults"),
        .names = value_of_spaced("site"),
    };
    view_captions(NULL, page,
                  "By the place that allocated the memory; estimated from bytes and page sizes");
}

void view_timeline(struct page *page)
{
    const json_t *slices = record_get(page->result, "timeline");
    if (json_array_size(slices) < 2)
        return;
    json_t *faults = json_array();
    json_t *memory = json_array();
    for (size_t i = 0; i < json_array_size(slices); i++) {
        const json_t *slice = json_array_get(slices, i);
        const double refaulted = record_real(slice, "refaulted_bytes");
        json_array_append_new(
            faults, json_pack("[oo]", value_of_real(refaulted),
                              value_of_real(record_real(slice, "faulted_bytes") - refaulted)));
        json_array_append_new(
            memory, json_pack("[o]", value_of_real(record_real(slice, "resident_bytes"))));
    }
    const double from = record_real(json_array_get(slices, 0), "from_seconds");
    const double to =
        record_real(json_array_get(slices, json_array_size(slices) - 1), "to_seconds");
    char *title = text_format("Memory that faulted in each %s",
                              view_seconds((to - from) / (double)json_array_size(slices)).text);
    page_heading(page, "Timeline");
    page_series(page, title, json_pack("[ss]", "refaults", "first touches"), faults, from, to);
    page_series(page, "Resident memory", json_array(), memory, from, to);
    free(title);
}

struct stack_list {
    json_t *frames, *stacks;
    json_t *places; /* Of the frames, by their names. */
};

/* Takes over the name. */
static json_t *place_of(const struct stack_list *list, char *name, const struct frame *frame)
{
    if (!json_object_get(list->places, name)) {
        json_t *record = json_object();
        record_set_text(record, "name", name);
        record_set_flag(record, "own", frame && frame->own);
        if (frame && *frame->file)
            record_set_text(record, "file", frame->file);
        if (frame && frame->line > 0)
            record_set_real(record, "line", frame->line);
        if (frame && *frame->source)
            record_set_text(record, "source", frame->source);
        json_object_set_new_nocheck(list->places, name,
                                    json_integer((json_int_t)json_array_size(list->frames)));
        json_array_append_new(list->frames, record);
    }
    json_t *place = json_incref(json_object_get(list->places, name));
    free(name);
    return place;
}

/* In microseconds, since the tools want whole numbers. Takes over the places. */
static void add_stack(const struct stack_list *list, json_t *places, double seconds)
{
    json_t *stack =
        json_pack("{so so}", "frames", places, "weight", value_of_real(round(1e6 * seconds)));
    if (record_real(stack, "weight") > 0)
        json_array_append(list->stacks, stack);
    json_decref(stack);
}

static void add_rest(const struct stack_list *list, const char *name, double seconds)
{
    add_stack(list, json_pack("[o]", place_of(list, text_copy(name), NULL)), seconds);
}

/* A reader is spared the insides of libraries in C, and what comes before main. */
static bool is_telling(const struct frame *frame, const struct origin *origin)
{
    if (frame == origin->frame || (frame == origin->entry && *origin->call))
        return true;
    if (frame->own)
        return *frame->function && strcmp(frame->function, "_start") != 0;
    if (text_among(frame_language(frame), "python r"))
        return !frame_only_allocates(frame);
    return !origin->frame->own && !*origin->frame->language && *frame->function &&
           !frame_only_allocates(frame);
}

/* A narrow bar shows only how its name starts, and a library's functions say more than its files.
 */
static json_t *bar_of(const struct stack_list *list, const struct frame *frame,
                      const struct origin *origin)
{
    if (frame == origin->entry && *origin->call && !*frame->language)
        return place_of(list, text_copy(origin->call), NULL);
    if (frame->own || !*frame->file || !*frame->function)
        return place_of(list, site_text(frame), frame);
    struct frame nameless = *frame;
    nameless.function = "";
    char *line = site_text(&nameless);
    json_t *place = place_of(list, text_format("%s (%s)", frame->function, line), frame);
    free(line);
    return place;
}

static json_t *places_of(const struct stack_list *list, const struct stack_sample *sample,
                         bool whole)
{
    const struct call_stack *stack = sample->stack;
    const struct origin origin = origin_of(sample);
    json_t *places = json_array();
    for (size_t i = stack->depth; origin.frame && i-- > 0;) {
        const struct frame *frame = stack->frames[i];
        if (whole)
            json_array_append_new(places, place_of(list, site_text(frame), frame));
        else if (is_telling(frame, &origin))
            json_array_append_new(places, bar_of(list, frame, &origin));
    }
    if (!json_array_size(places))
        json_array_append_new(places, place_of(list, text_copy("[other places]"), NULL));
    return places;
}

void view_stacks(const struct tracing *tracing, struct page *page)
{
    const struct stack_list list = {json_array(), json_array(), json_object()};
    const struct profile *profile = tracing->profile;
    double startup = tracing->sum.startup_seconds;
    struct stack_cost *sums = heap_array(profile->stack_count, sizeof *sums);
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        for (const struct stack_cost *one = cost->stacks; one < cost->stacks + cost->count; one++) {
            /* The flame graph has start-up in one piece. */
            if (one->is_startup && page->has_pictures)
                continue;
            struct stack_cost *sum = &sums[one->sample->stack->id - 1];
            sum->sample = one->sample;
            sum->seconds += one->seconds;
            startup -= one->is_startup ? one->seconds : 0;
        }
    }
    for (size_t i = 0; i < profile->stack_count; i++)
        if (sums[i].sample)
            add_stack(&list, places_of(&list, sums[i].sample, !page->has_pictures),
                      sums[i].seconds);
    free(sums);
    add_rest(&list, "[repeated in BLAS calls]", tracing->sum.call_seconds);
    add_rest(&list, "[start-up]", startup);
    add_rest(&list, "[unexplained]", tracing->sum.unexplained_seconds);
    json_decref(list.places);
    page->stacks = json_pack("{so so}", "frames", list.frames, "stacks", list.stacks);
    if (page->has_pictures && json_array_size(list.stacks)) {
        page_heading(page, "Flame graph");
        page_text(page,
                  "Each bar is a call, under the one that made it. Its width is the cost of the "
                  "faults on the memory that it allocated.");
        page_flame(page);
    }
}
