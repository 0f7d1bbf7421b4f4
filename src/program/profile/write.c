#include "program/profile/fields.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/saved.h"
#include "sys/outfile.h"

#include <stdlib.h>

/* Records that replace earlier ones may swell a file to this many times its size, and a MiB. */
enum { SWELLING_MOST = 3 };

/* How much of a profile the file has. */
struct progress {
    size_t bytes, first_bytes;
    size_t frames, stacks, shapes;
    size_t links, ticks, bursts, thinnings; /* Of the last run. */
};

struct profile_file {
    struct outfile *out;
    struct progress has;
    json_t *latest; /* Of the last run: the records that can be replaced, by type and id. */
    FILE *lines;
    bool failed;
};

struct profile_file *profile_file_open(const char *path, bool overwrite, struct error *error)
{
    struct outfile *out = saved_open(path, overwrite, error);
    if (!out)
        return NULL;
    struct profile_file *file = heap_array(1, sizeof *file);
    *file = (struct profile_file){.out = out, .latest = json_object()};
    return file;
}

/* These two take over the record. */
static void add_line(const struct profile_file *file, const char *type, json_t *record)
{
    json_t *line = json_pack("{ss*}", "type", type);
    json_object_update_new(line, record);
    /* json_dumpf() would call fwrite() for every token. */
    char *text = value_text(line);
    fprintf(file->lines, "%s\n", text);
    free(text);
    json_decref(line);
}

static void add_if_changed(const struct profile_file *file, const char *type, size_t index,
                           json_t *record)
{
    record_set_count(record, "id", index + 1);
    char *key = text_format("%s %zu", type, index);
    if (!json_equal(record, json_object_get(file->latest, key)))
        add_line(file, type, json_incref(record));
    json_object_set_new(file->latest, key, record);
    free(key);
}

static json_t *with_id(json_t *record, const char *key, size_t id)
{
    record_set_count(record, key, id);
    return record;
}

static void add_shared(struct profile_file *file, const struct profile *profile)
{
    struct progress *has = &file->has;
    for (; has->frames < profile->frame_count; has->frames++)
        add_line(file, "frame", fields_record(frame_fields, profile->frames[has->frames]));
    for (; has->stacks < profile->stack_count; has->stacks++) {
        const struct call_stack *stack = profile->stacks[has->stacks];
        json_t *ids = json_array();
        for (size_t i = 0; i < stack->depth; i++)
            json_array_append_new(ids, json_integer((json_int_t)stack->frames[i]->id));
        add_line(file, "stack", json_pack("{so}", "frames", ids));
    }
    for (; has->shapes < profile->shape_count; has->shapes++)
        add_line(file, "shape", json_pack("{sO}", "axes", profile->shapes[has->shapes]->axes));
}

static json_t *region_record(const struct traced_region *region)
{
    json_t *bursts = json_array();
    for (size_t i = 0; i < region->burst_count; i++)
        json_array_append_new(bursts, burst_array(&region->bursts[i]));
    json_t *record = fields_record(region_fields, region);
    json_object_set_new(record, "bursts", bursts);
    return record;
}

static void add_run(struct profile_file *file, const struct traced_run *run, size_t index)
{
    struct progress *has = &file->has;
    add_if_changed(file, "run", index, fields_record(run_fields, run));
    for (size_t i = 0; i < run->sample_count; i++)
        add_if_changed(file, "sample", i,
                       with_id(fields_record(sample_fields, &run->samples[i]), "stack",
                               run->samples[i].stack->id));
    for (size_t i = 0; i < run->call_count; i++)
        add_if_changed(
            file, "call", i,
            with_id(fields_record(call_fields, &run->calls[i]), "shape", run->calls[i].shape->id));
    for (; has->links < run->link_count; has->links++)
        add_line(file, "link",
                 with_id(with_id(json_object(), "sample", run->links[has->links].sample + 1),
                         "shape", run->links[has->links].shape->id));
    for (size_t i = 0; i < run->process_count; i++)
        add_if_changed(file, "process", i, fields_record(process_fields, &run->processes[i]));
    for (size_t i = 0; i < run->region_count; i++)
        add_if_changed(file, "region", i, region_record(&run->regions[i]));
    for (; has->ticks < run->tick_count; has->ticks++) {
        const struct tick *tick = &run->ticks[has->ticks];
        json_t *bursts = json_array();
        while (has->bursts < run->burst_count && run->bursts[has->bursts].to <= tick->seconds)
            json_array_append_new(bursts, burst_array(&run->bursts[has->bursts++]));
        json_t *record = fields_record(tick_fields, tick);
        json_object_set_new(record, "bursts", bursts);
        add_line(file, "tick", record);
    }
    has->thinnings = run->thinnings;
}

static bool write_news(struct profile_file *file, const struct profile *profile, bool is_last,
                       struct error *error)
{
    struct progress *has = &file->has;
    const bool starts = !has->bytes || file->failed || is_last ||
                        has->thinnings != profile->runs[0]->thinnings ||
                        has->bytes > SWELLING_MOST * has->first_bytes + (1 << 20);
    char *text = NULL;
    size_t length = 0;
    file->lines = heap_require(open_memstream(&text, &length));
    if (starts) {
        outfile_start_over(file->out);
        *has = (struct progress){0};
        json_t *header =
            json_pack("{si ss}", "format_version", PROFILE_FORMAT, "experiment", PROFILE_NAME);
        json_object_update(header, profile->header);
        add_line(file, NULL, header);
    }
    add_shared(file, profile);
    for (size_t i = 0; i < profile->run_count; i++) {
        if (starts) {
            json_object_clear(file->latest);
            has->links = has->ticks = has->bursts = 0;
        }
        add_run(file, profile->runs[i], i);
    }
    if (is_last && !profile->is_cut)
        add_line(file, "end", json_object());
    const bool is_made = fclose(file->lines) == 0 || FAIL(error, "out of memory");
    has->first_bytes = starts ? length : has->first_bytes;
    has->bytes += length;
    file->failed =
        !is_made ||
        !((double)has->bytes <= SAVED_BYTES_MOST ||
          FAIL(error, "a saved file holds at most %s", text_size(SAVED_BYTES_MOST).text)) ||
        !outfile_write(file->out, text, length, error);
    free(text);
    return !file->failed;
}

/* What has gone down a pipe cannot be thinned, and so it gets all at the end. */
void profile_file_update(struct profile_file *file, const struct profile *profile)
{
    if (!outfile_is_stream(file->out))
        write_news(file, profile, false, &(struct error){0});
}

bool profile_file_close(struct profile_file *file, const struct profile *profile,
                        struct error *error)
{
    if (!file)
        return true;
    struct error later;
    const bool written = !profile || write_news(file, profile, true, error);
    const bool closed = outfile_close(file->out, written ? error : &later);
    json_decref(file->latest);
    free(file);
    return written && closed;
}
