#include "program/profile/fields.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TICKS_MOST = 128, TICKS_LEAST = 4, BURSTS_MOST = 16384 };

struct profile *profile_new(json_t *header)
{
    struct profile *profile = heap_array(1, sizeof *profile);
    *profile = (struct profile){.header = header,
                                .texts = json_object(),
                                .frame_ids = json_object(),
                                .stack_ids = json_object(),
                                .shape_ids = json_object()};
    return profile;
}

void profile_drop_last_run(struct profile *profile)
{
    struct traced_run *run = profile->runs[--profile->run_count];
    for (size_t i = 0; i < run->region_count; i++)
        free(run->regions[i].bursts);
    json_decref(run->region_places);
    void *const parts[] = {run->regions,   run->calls, run->samples, run->links,
                           run->processes, run->ticks, run->bursts,  run};
    for (size_t i = 0; i < LENGTH(parts); i++)
        free(parts[i]);
}

void profile_drop_source(struct profile *profile)
{
    for (size_t i = 0; i < profile->frame_count; i++)
        profile->frames[i]->source = "";
    for (size_t i = 0; i < profile->run_count; i++)
        for (size_t j = 0; j < profile->runs[i]->sample_count; j++)
            profile->runs[i]->samples[j].callee = "";
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    while (profile->run_count)
        profile_drop_last_run(profile);
    for (size_t i = 0; i < profile->frame_count; i++)
        free(profile->frames[i]);
    for (size_t i = 0; i < profile->stack_count; i++)
        free(profile->stacks[i]);
    for (size_t i = 0; i < profile->shape_count; i++) {
        json_decref(profile->shapes[i]->axes);
        free(profile->shapes[i]);
    }
    json_t *const values[] = {profile->header, profile->texts, profile->frame_ids,
                              profile->stack_ids, profile->shape_ids};
    for (size_t i = 0; i < LENGTH(values); i++)
        json_decref(values[i]);
    void *const parts[] = {profile->runs, profile->frames, profile->stacks, profile->shapes,
                           profile};
    for (size_t i = 0; i < LENGTH(parts); i++)
        free(parts[i]);
}

struct traced_run *profile_add_run(struct profile *profile, const json_t *machine)
{
    struct traced_run *run = heap_array(1, sizeof *run);
    run->processes = heap_array(0, sizeof *run->processes);
    run->bursts = heap_array(0, sizeof *run->bursts);
    run->region_places = json_object();
    fields_read(run_fields, run, machine, profile);
    run->cpus = fmin(record_real(machine, "cpus_usable"), record_real(machine, "cpu_quota"));
    APPEND(profile, run, run);
    return run;
}

const char *profile_text(struct profile *profile, const char *text)
{
    if (!text || !*text)
        return "";
    json_t *own = json_object_get(profile->texts, text);
    if (!own)
        json_object_set_new_nocheck(profile->texts, text, own = value_of_text(text));
    return value_string(own);
}

/* A new text that stands for some numbers. A merge makes millions, for which printf is too slow. */
static char *key_of_numbers(const size_t *numbers, size_t count)
{
    char *key = heap_array(count + 1, sizeof "ffffffffffffffff");
    char *at = key;
    for (size_t i = 0; i < count; i++, *at++ = ' ')
        for (size_t rest = numbers[i]; rest; rest /= 64)
            *at++ = (char)('0' + rest % 64);
    return key;
}

/* The id under that key, which becomes the next if it is new. It frees the key. */
static size_t id_of(json_t *ids, char *key)
{
    size_t id = (size_t)json_integer_value(json_object_get(ids, key));
    if (!id) {
        id = json_object_size(ids) + 1;
        json_object_set_new_nocheck(ids, key, json_integer((json_int_t)id));
    }
    free(key);
    return id;
}

const struct frame *profile_frame(struct profile *profile, const json_t *record)
{
    struct frame frame = {0};
    fields_read(frame_fields, &frame, record, profile);
    frame.line = frame.line >= 1 && frame.line < 0x1p31 ? floor(frame.line) : (double)NAN;
    const size_t parts[] = {(uintptr_t)frame.function,   (uintptr_t)frame.file,
                            (uintptr_t)frame.object,     (uintptr_t)frame.source,
                            (size_t)fmax(0, frame.line), frame.own};
    frame.id = id_of(profile->frame_ids, key_of_numbers(parts, LENGTH(parts)));
    if (frame.id > profile->frame_count)
        APPEND(profile, frame, memcpy(heap_bytes(sizeof frame), &frame, sizeof frame));
    return profile->frames[frame.id - 1];
}

const struct call_stack *profile_stack(struct profile *profile, const struct frame *const *frames,
                                       size_t depth)
{
    const size_t bytes = depth * sizeof(const struct frame *);
    size_t *ids = heap_array(depth, sizeof *ids);
    for (size_t i = 0; i < depth; i++)
        ids[i] = frames[i]->id;
    const size_t id = id_of(profile->stack_ids, key_of_numbers(ids, depth));
    free(ids);
    if (id > profile->stack_count) {
        struct call_stack *stack = heap_bytes(sizeof *stack + bytes);
        stack->id = id;
        stack->depth = depth;
        memcpy(stack->frames, frames, bytes);
        APPEND(profile, stack, stack);
    }
    return profile->stacks[id - 1];
}

const struct call_stack *profile_stack_of(struct profile *profile, const json_t *records)
{
    const size_t depth =
        json_array_size(records) < DEPTH_MOST ? json_array_size(records) : DEPTH_MOST;
    const struct frame **frames = heap_array(depth, sizeof(const struct frame *));
    for (size_t i = 0; i < depth; i++)
        frames[i] = profile_frame(profile, json_array_get(records, i));
    const struct call_stack *stack = profile_stack(profile, frames, depth);
    free(frames);
    return stack;
}

const struct traced_shape *profile_shape(struct profile *profile, const json_t *axes, bool measured)
{
    json_t *names = value_of_spaced(TRACED_AXES);
    json_t *known = json_pack("{sb}", "measured", measured);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (record_has(axes, array_text(names, i)))
            json_object_set(known, array_text(names, i), record_get(axes, array_text(names, i)));
    const struct traced_shape shape = {id_of(profile->shape_ids, record_key(known)), known};
    if (shape.id > profile->shape_count)
        APPEND(profile, shape, memcpy(heap_bytes(sizeof shape), &shape, sizeof shape));
    else
        json_decref(known);
    json_decref(names);
    return profile->shapes[shape.id - 1];
}

struct tick tick_of_sample(const json_t *sample)
{
    struct tick tick = {0};
    fields_read(tick_fields, &tick, sample, NULL);
    tick.peak_bytes = record_real(sample, "peak_rss_mib") * 0x1p20;
    return tick;
}

void run_add_tick(struct traced_run *run, struct tick tick)
{
    for (size_t i = run->burst_count; i-- > 0 && isnan(run->bursts[i].to);) {
        run->bursts[i].to = tick.seconds;
        run->bursts[i].from = fmin(fmax(0, run->bursts[i].from), tick.seconds);
    }
    APPEND(run, tick, tick);
}

struct traced_region *run_region(const struct traced_run *run, const char *name)
{
    const json_t *place = json_object_get(run->region_places, name);
    return place ? &run->regions[json_integer_value(place)] : NULL;
}

struct traced_region *run_add_region(struct traced_run *run, const char *name)
{
    if (!run_region(run, name)) {
        json_object_set_new(run->region_places, name, json_integer((json_int_t)run->region_count));
        APPEND(run, region, (struct traced_region){.name = name});
    }
    return run_region(run, name);
}

const struct tick *run_last_tick(const struct traced_run *run)
{
    return &run->ticks[run->tick_count - 1];
}

void burst_add(struct burst *sum, const struct burst *more, double share)
{
    sum->from = fmin(sum->from, more->from);
    sum->blocks += share * fmax(0, more->blocks);
    sum->faulted_bytes += share * fmax(0, more->faulted_bytes);
    sum->refaulted_bytes += share * fmax(0, more->refaulted_bytes);
    sum->curable_bytes += share * fmax(0, more->curable_bytes);
    sum->import_faults += share * fmax(0, more->import_faults);
    sum->later_bytes += share * fmax(0, more->later_bytes);
    sum->stranded_bytes += share * fmax(0, more->stranded_bytes);
}

/* Keeps the last tick, and no others that lie closer together than that. */
static void join_ticks(struct traced_run *run, double gap)
{
    size_t *places = heap_array(run->sample_count, sizeof *places);
    size_t ticks = 0;
    size_t bursts = 0;
    const struct burst *burst = run->bursts;
    const struct burst *end = run->bursts + run->burst_count;
    for (size_t i = 0; i < run->tick_count; i++) {
        const struct tick tick = run->ticks[i];
        if (i + 1 < run->tick_count &&
            tick.seconds < (ticks ? run->ticks[ticks - 1].seconds : 0) + gap)
            continue;
        run->ticks[ticks++] = tick;
        for (const size_t first = bursts; burst < end && burst->to <= tick.seconds; burst++) {
            if (places[burst->sample] > first) {
                burst_add(&run->bursts[places[burst->sample] - 1], burst, 1);
            } else {
                places[burst->sample] = bursts + 1;
                run->bursts[bursts] = *burst;
                run->bursts[bursts++].to = tick.seconds;
            }
        }
    }
    run->tick_count = ticks;
    run->burst_count = bursts;
    run->thinnings++;
    free(places);
}

void run_thin(struct traced_run *run)
{
    while (run->tick_count > TICKS_MOST ||
           (run->burst_count > BURSTS_MOST && run->tick_count > TICKS_LEAST))
        join_ticks(run, 2 * run_last_tick(run)->seconds / (double)run->tick_count);
}

void call_counts_add(struct call_counts *sum, const struct call_counts *more)
{
    if (!(sum->calls > 0)) {
        *sum = *more;
        return;
    }
    const double ours = fmax(0, sum->huge_samples);
    const double theirs = fmax(0, more->huge_samples);
    sum->huge_share =
        (ours * fmax(0, sum->huge_share) + theirs * fmax(0, more->huge_share)) / (ours + theirs);
    sum->huge_samples += more->huge_samples;
    sum->calls += more->calls;
    sum->fresh_calls += more->fresh_calls;
    sum->ambiguous_calls += more->ambiguous_calls;
    sum->total_seconds += more->total_seconds;
    sum->total_faults += more->total_faults;
}
