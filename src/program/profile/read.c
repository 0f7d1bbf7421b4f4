#include "program/profile/fields.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/saved.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct id_table {
    const void **items;
    size_t item_count;
};

struct profile_reader {
    struct profile *profile;
    size_t first_run; /* Of this file. */
    json_t *header;
    json_t *cases; /* Only in format 1. */
    struct id_table frames, stacks, shapes;
    struct traced_run *run;
    bool has_ended;
};

struct profile_reader *profile_reader_new(struct profile *profile)
{
    struct profile_reader *reader = heap_array(1, sizeof *reader);
    *reader = (struct profile_reader){.profile = profile, .first_run = profile->run_count};
    return reader;
}

static bool read_header(struct profile_reader *reader, json_t *line, struct error *error)
{
    if (!saved_check_version(line, PROFILE_FORMAT, error))
        return false;
    const bool is_first_format = record_count(line, "format_version") == 1;
    json_t *settings = record_get(is_first_format ? record_get(line, "plan") : line, "settings");
    if (!json_is_object(settings))
        return FAIL(error, "this is not the header that --save writes");
    reader->header = json_copy(line);
    json_object_set(reader->header, "settings", settings);
    json_object_del(reader->header, "plan");
    json_object_del(reader->header, "format_version");
    reader->cases = is_first_format ? json_array() : NULL;
    return !is_first_format || format1_collect(reader->cases, line, error);
}

/* The place that an id stands for, if it is among the first `count`. */
static bool place_of(const json_t *id, size_t count, const char *noun, size_t *place,
                     struct error *error)
{
    *place = (size_t)json_integer_value(id) - 1;
    return *place < count || FAIL(error, "it names a %s that no line before it defines", noun);
}

static const void *item_of(const struct id_table *table, const json_t *id, const char *noun,
                           struct error *error)
{
    size_t place;
    return place_of(id, table->item_count, noun, &place, error) ? table->items[place] : NULL;
}

static bool read_frame(struct profile_reader *reader, const json_t *line, struct error *error)
{
    (void)error;
    APPEND(&reader->frames, item, profile_frame(reader->profile, line));
    return true;
}

static bool read_stack(struct profile_reader *reader, const json_t *line, struct error *error)
{
    const json_t *ids = json_object_get(line, "frames");
    const size_t depth = json_array_size(ids);
    if (depth > DEPTH_MOST)
        return FAIL(error, "a stack has at most %d frames", DEPTH_MOST);
    const struct frame **frames = heap_array(depth, sizeof(const struct frame *));
    bool valid = true;
    for (size_t i = 0; valid && i < depth; i++)
        valid = (frames[i] = item_of(&reader->frames, json_array_get(ids, i), "frame", error));
    if (valid)
        APPEND(&reader->stacks, item, profile_stack(reader->profile, frames, depth));
    free(frames);
    return valid;
}

static bool read_shape(struct profile_reader *reader, const json_t *line, struct error *error)
{
    (void)error;
    const json_t *axes = record_get(line, "axes");
    APPEND(&reader->shapes, item,
           profile_shape(reader->profile, axes, record_flag(axes, "measured")));
    return true;
}

static bool read_run(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct profile *profile = reader->profile;
    const size_t count = profile->run_count - reader->first_run;
    const size_t id = record_count(line, "id");
    if (!id || id < count || id > count + 1)
        return FAIL(error, "a run is the last one or the next");
    if (id > count && profile->run_count >= RUNS_MOST)
        return FAIL(error, "a job has at most %d ranks", RUNS_MOST);
    reader->run = id > count ? profile_add_run(profile, NULL) : reader->run;
    fields_read(run_fields, reader->run, line, profile);
    return true;
}

/* A record with an id is the next of its type, or takes an earlier one's place. */
#define PUT(array, count, value)                                                                   \
    do {                                                                                           \
        const size_t place = record_count(line, "id") - 1;                                         \
        if (place > (count))                                                                       \
            return FAIL(error, "its id is neither an earlier one nor the next");                   \
        if (place == (count))                                                                      \
            APPEND_TO(array, count, value);                                                        \
        (array)[place] = (value);                                                                  \
    } while (0)

static bool read_sample(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct stack_sample sample = {
        .stack = item_of(&reader->stacks, json_object_get(line, "stack"), "stack", error)};
    if (!sample.stack)
        return false;
    fields_read(sample_fields, &sample, line, reader->profile);
    PUT(reader->run->samples, reader->run->sample_count, sample);
    return true;
}

static bool read_call(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct call_counts call = {
        .shape = item_of(&reader->shapes, json_object_get(line, "shape"), "shape", error)};
    if (!call.shape)
        return false;
    fields_read(call_fields, &call, line, reader->profile);
    PUT(reader->run->calls, reader->run->call_count, call);
    return true;
}

static bool read_process(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct traced_process process = {0};
    fields_read(process_fields, &process, line, reader->profile);
    PUT(reader->run->processes, reader->run->process_count, process);
    return true;
}

static bool read_link(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct shape_link link = {
        .shape = item_of(&reader->shapes, json_object_get(line, "shape"), "shape", error)};
    if (!link.shape || !place_of(json_object_get(line, "sample"), reader->run->sample_count,
                                 "sample", &link.sample, error))
        return false;
    APPEND(reader->run, link, link);
    return true;
}

static bool read_bursts(const struct traced_run *run, const json_t *line, struct burst **bursts,
                        size_t *count, struct error *error)
{
    const json_t *arrays = json_object_get(line, "bursts");
    for (size_t i = 0; i < json_array_size(arrays); i++) {
        const json_t *array = json_array_get(arrays, i);
        struct burst burst = burst_of_array(array);
        burst.to = NAN;
        if (!place_of(json_array_get(array, 0), run->sample_count, "sample", &burst.sample, error))
            return false;
        APPEND_TO(*bursts, *count, burst);
    }
    return true;
}

/* A later record with its name takes its place. */
static bool read_region(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct traced_region *region =
        run_add_region(reader->run, profile_text(reader->profile, record_text(line, "name")));
    if (reader->run->region_count > REGIONS_MOST)
        return FAIL(error, "a run has at most %d regions", REGIONS_MOST);
    fields_read(region_fields, region, line, reader->profile);
    region->burst_count = 0;
    return read_bursts(reader->run, line, &region->bursts, &region->burst_count, error);
}

static bool read_tick(struct profile_reader *reader, const json_t *line, struct error *error)
{
    struct traced_run *run = reader->run;
    struct tick tick = {0};
    fields_read(tick_fields, &tick, line, reader->profile);
    if (!(tick.seconds > (run->tick_count ? run_last_tick(run)->seconds : 0)))
        return FAIL(error, "a tick must be later than the one before it");
    if (run->tick_count == TICKS_READ_MOST)
        return FAIL(error, "a run has at most %d ticks", TICKS_READ_MOST);
    if (!read_bursts(run, line, &run->bursts, &run->burst_count, error))
        return false;
    run_add_tick(run, tick);
    return true;
}

bool profile_reader_add(struct profile_reader *reader, json_t *line, struct error *error)
{
    static const struct record_reader {
        const char *type;
        bool (*read)(struct profile_reader *reader, const json_t *line, struct error *error);
        bool is_of_run;
    } readers[] = {{"frame", read_frame, false},    {"stack", read_stack, false},
                   {"shape", read_shape, false},    {"run", read_run, false},
                   {"sample", read_sample, true},   {"call", read_call, true},
                   {"process", read_process, true}, {"link", read_link, true},
                   {"region", read_region, true},   {"tick", read_tick, true}};
    if (!reader->header)
        return read_header(reader, line, error);
    if (record_has(line, "format_version"))
        return FAIL(error, "a second header; keep one run in each file");
    if (reader->cases)
        return format1_collect(reader->cases, line, error);
    reader->has_ended = record_is(line, "type", "end");
    for (const struct record_reader *one = readers; one < readers + LENGTH(readers); one++)
        if (record_is(line, "type", one->type))
            return one->is_of_run && !reader->run ? FAIL(error, "a %s before any run", one->type)
                                                  : one->read(reader, line, error);
    return true;
}

static bool is_same_run(const struct traced_run *first, const struct traced_run *second)
{
    return first->host == second->host &&
           fabs(run_last_tick(first)->seconds - run_last_tick(second)->seconds) < 1e-9 &&
           run_last_tick(first)->faults == run_last_tick(second)->faults;
}

/* Whether the last run is another rank of the earlier ones' job. If it is one of them, it goes. */
static bool admit_last_run(struct profile *profile, size_t earlier, struct error *error)
{
    const struct traced_run *run = profile->runs[profile->run_count - 1];
    for (size_t i = 0; i < earlier; i++) {
        const struct traced_run *other = profile->runs[i];
        if (!(run->rank < other->rank || run->rank > other->rank) && is_same_run(run, other)) {
            profile_drop_last_run(profile);
            return true;
        }
    }
    for (size_t i = 0; i < earlier; i++) {
        const struct traced_run *other = profile->runs[i];
        const char *why = isnan(run->rank) || isnan(other->rank) ? "one is of no job"
                          : run->rank == other->rank             ? "two have the same rank"
                          : *run->job && *other->job && run->job != other->job
                              ? "these are of different jobs"
                              : NULL;
        if (why)
            return MISUSE(error,
                          "traces merge only if they are ranks of one job, and %s; compare "
                          "says how two others differ",
                          why);
    }
    return true;
}

static bool admit_runs(struct profile *profile, size_t first, struct error *error)
{
    const size_t end = profile->run_count;
    bool valid = true;
    bool has_any = false;
    profile->run_count = first;
    for (size_t i = first; i < end; i++) {
        profile->runs[profile->run_count++] = profile->runs[i];
        has_any |= profile->runs[i]->tick_count > 0;
        if (profile->runs[i]->tick_count)
            valid = valid && admit_last_run(profile, first, error);
        else
            profile_drop_last_run(profile);
    }
    return valid && (has_any || FAIL(error, "the trace ends before its first counts"));
}

bool profile_reader_finish(struct profile_reader *reader, size_t cut_line, struct error *error)
{
    struct profile *profile = reader->profile;
    if (reader->cases)
        format1_add_runs(profile, reader->cases, record_get(reader->header, "machine"));
    profile->is_cut |= !reader->cases && !reader->has_ended;
    profile->cut_line = cut_line ? cut_line : profile->cut_line;
    if (!profile->header)
        profile->header = json_incref(reader->header);
    if (!json_equal(record_get(reader->header, "program"), record_get(profile->header, "program")))
        json_object_del(profile->header, "program");
    const bool valid = admit_runs(profile, reader->first_run, error);
    json_decref(reader->header);
    json_decref(reader->cases);
    free(reader->frames.items);
    free(reader->stacks.items);
    free(reader->shapes.items);
    free(reader);
    return valid;
}
