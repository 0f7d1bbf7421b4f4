#include "program/record/record.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "engine/table.h"
#include "sys/bare/region.h"

#include <math.h>
#include <stdlib.h>

/* Once there are that many samples, a stack needs that share of all bytes to have its own. */
enum { SAMPLES_FREELY = 400, LINKED_FREELY = 200, ONE_PART_IN = 1000 };
/* Or that many in one region. */
enum { REGION_PART_BYTES = 4 << 20 };

struct stack_reading {
    size_t sample; /* From 1; 0 while it has none. */
    bool is_linked;
    struct burst told; /* What bursts have had of it. */
};

struct site_reader {
    struct profile *profile;
    struct traced_run *run;
    struct site_ledger *ledger;
    time_t started;
    struct stack_reading readings[LEDGER_STACKS + 1];
    size_t slots[LEDGER_STACKS + 1]; /* Of each sample. */
    size_t named;                    /* Samples. */
    bool has_link[LEDGER_LINKS];
    double bytes;
};

struct site_reader *site_reader_new(struct profile *profile, struct traced_run *run,
                                    const struct listener *listener)
{
    struct site_reader *reader = heap_array(1, sizeof *reader);
    reader->profile = profile;
    reader->run = run;
    reader->ledger = listener->sites;
    reader->started = listener->opened;
    return reader;
}

double site_reader_bytes(const struct site_reader *reader)
{
    return reader->bytes;
}

static double pending_bytes(const struct ledger_stack *stack)
{
    return fmax(0, (double)stack->pending_bytes);
}

struct used_slot {
    size_t slot;
    double bytes;
};

static double bytes_of(const void *used)
{
    return ((const struct used_slot *)used)->bytes;
}

/* Costliest first. The caller frees them. */
static struct used_slot *list_slots(struct site_reader *reader, size_t *count)
{
    const struct site_ledger *ledger = reader->ledger;
    for (const struct ledger_link *link = ledger->links; link < ledger->links + LEDGER_LINKS;
         link++) {
        const uint32_t slot = link->stack;
        if (link->described && slot < LEDGER_STACKS)
            reader->readings[slot].is_linked = true;
    }
    struct used_slot *used = heap_array(0, sizeof *used);
    *count = 0;
    reader->bytes = 0;
    for (size_t i = 0; i <= LEDGER_STACKS; i++) {
        const struct ledger_stack *stack = &ledger->stacks[i];
        /* Reading an entry that is not in use would fault it in. */
        if (i < LEDGER_STACKS && !ledger->stack_hashes[i])
            continue;
        const double bytes = (double)stack->faulted_bytes + pending_bytes(stack) +
                             (double)stack->import_faults * (double)page_size();
        reader->bytes += bytes;
        if (bytes > 0 || reader->readings[i].is_linked || stack->kind == BLOCK_FILE)
            APPEND_TO(used, *count, (struct used_slot){i, bytes});
    }
    sort_by(used, *count, sizeof *used, bytes_of, DESCENDING);
    return used;
}

static size_t sample_for(struct site_reader *reader, size_t slot)
{
    struct traced_run *run = reader->run;
    if (!reader->readings[slot].sample) {
        reader->slots[run->sample_count] = slot;
        APPEND(run, sample, (struct stack_sample){0});
        reader->readings[slot].sample = run->sample_count;
    }
    return reader->readings[slot].sample - 1;
}

static struct burst news_of(struct site_reader *reader, size_t slot, int64_t start_ns)
{
    struct ledger_stack *stack = &reader->ledger->stacks[slot];
    const struct traced_run *run = reader->run;
    const struct burst all = {.blocks = (double)stack->blocks,
                              .faulted_bytes = (double)stack->faulted_bytes,
                              .refaulted_bytes = (double)stack->refaulted_bytes,
                              .curable_bytes = (double)stack->curable_bytes,
                              .import_faults = (double)stack->import_faults,
                              .later_bytes = (double)stack->later_bytes,
                              .stranded_bytes = (double)stack->stranded_bytes};
    struct burst news = all;
    burst_add(&news, &reader->readings[slot].told, -1);
    reader->readings[slot].told = all;
    const int64_t since_ns = atomic_exchange(&stack->since_ns, 0);
    news.from = since_ns          ? ((double)since_ns - (double)start_ns) * 1e-9
                : run->tick_count ? run_last_tick(run)->seconds
                                  : 0;
    news.to = NAN;
    return news;
}

/* A stack without a sample keeps its counts until it has earned one, or else until the end. */
void site_reader_poll(struct site_reader *reader, int64_t start_ns, bool is_last)
{
    struct traced_run *run = reader->run;
    size_t count;
    struct used_slot *used = list_slots(reader, &count);
    struct burst rest = {.from = NAN, .to = NAN};
    for (const struct used_slot *one = used; one < used + count; one++) {
        const struct stack_reading *reading = &reader->readings[one->slot];
        const bool is_special = reading->is_linked || !(one->bytes > 0);
        const bool has_sample =
            reading->sample || one->bytes * ONE_PART_IN > reader->bytes ||
            run->sample_count < SAMPLES_FREELY + (is_special ? LINKED_FREELY : 0);
        if (!has_sample && !is_last)
            continue;
        struct burst news = news_of(reader, one->slot, start_ns);
        if (!has_sample) {
            burst_add(&rest, &news, 1);
            continue;
        }
        news.sample = sample_for(reader, one->slot);
        if (news.blocks > 0 || news.faulted_bytes > 0 || news.curable_bytes > 0 ||
            news.import_faults > 0)
            APPEND(run, burst, news);
    }
    if (!isnan(rest.from)) {
        rest.sample = sample_for(reader, LEDGER_STACKS);
        APPEND(run, burst, rest);
    }
    free(used);
}

static void name_new_samples(struct site_reader *reader)
{
    struct traced_run *run = reader->run;
    const size_t count = run->sample_count - reader->named;
    const struct ledger_stack **stacks = heap_array(count, sizeof(const struct ledger_stack *));
    for (size_t i = 0; i < count; i++)
        stacks[i] = &reader->ledger->stacks[reader->slots[reader->named + i]];
    char *unresolved = NULL;
    json_t *frames = frames_resolve(
        &(struct frame_request){
            reader->ledger, stacks, count,
            record_is(record_get(reader->profile->header, "settings"), "source", "yes"),
            reader->started},
        &unresolved);
    if (unresolved)
        run->unresolved = profile_text(reader->profile, unresolved);
    for (size_t i = 0; i < count; i++) {
        const json_t *records = json_array_get(frames, i);
        struct stack_sample *sample = &run->samples[reader->named++];
        sample->stack = profile_stack_of(reader->profile, records);
        sample->callee = profile_text(reader->profile,
                                      record_text(rows_first_with(records, "callee"), "callee"));
    }
    json_decref(frames);
    free(unresolved);
    free(stacks);
}

static void describe_sample(struct profile *profile, struct stack_sample *sample,
                            const struct ledger_stack *stack)
{
    static const char *const kinds[] = {
        [BLOCK_MALLOC] = "malloc", [BLOCK_CALLOC] = "calloc", [BLOCK_ALIGNED] = "aligned",
        [BLOCK_SMALL] = "small",   [BLOCK_MAPPING] = "mmap",  [BLOCK_FILE] = "file",
        [BLOCK_NONE] = "call"};
    const double process_faults = (double)stack->process_faults;
    sample->kind = profile_text(profile, kinds[stack->kind % LENGTH(kinds)]);
    sample->pending_bytes = pending_bytes(stack);
    sample->bytes_min = stack->bytes_min ? (double)stack->bytes_min : (double)NAN;
    sample->bytes_max = stack->bytes_max ? (double)stack->bytes_max : (double)NAN;
    sample->huge_share = (double)stack->huge_bytes / (double)stack->sampled_bytes;
    sample->faults_per_page =
        stack->counted_bytes ? process_faults * (double)page_size() / (double)stack->counted_bytes
                             : (double)NAN;
    sample->faulting_threads =
        process_faults > 0 ? process_faults / fmax(1, (double)stack->thread_faults) : (double)NAN;
}

static void add_links(struct site_reader *reader, const struct traced_shape *const *shapes)
{
    for (size_t i = 0; i < LEDGER_LINKS; i++) {
        const struct ledger_link *link = &reader->ledger->links[i];
        if (!link->described || reader->has_link[i])
            continue;
        const uint32_t shape = link->shape;
        const uint32_t slot = link->stack;
        reader->has_link[i] = shape <= LEDGER_SHAPES && slot < LEDGER_STACKS && shapes[shape] &&
                              reader->readings[slot].sample;
        if (reader->has_link[i])
            APPEND(reader->run, link,
                   (struct shape_link){reader->readings[slot].sample - 1, shapes[shape]});
    }
}

static size_t process_count(const struct site_ledger *ledger)
{
    const size_t count = ledger->process_count;
    return count < LEDGER_PROCESSES ? count : LEDGER_PROCESSES;
}

/* How many processes were faulting at the time of an average faulted byte. */
static double process_concurrency(const struct site_ledger *ledger)
{
    const size_t count = process_count(ledger);
    double bytes = 0;
    double bytes_in_turn = 0;
    for (const struct ledger_process *own = ledger->processes; own < ledger->processes + count;
         own++) {
        const double first = (double)own->first_ns;
        const double last = (double)own->last_ns;
        double meanwhile = 0;
        for (const struct ledger_process *other = ledger->processes;
             other < ledger->processes + count; other++) {
            const double overlap =
                fmin(last, (double)other->last_ns) - fmax(first, (double)other->first_ns);
            if (overlap > 0)
                meanwhile += fmin((double)own->faulted_bytes,
                                  (double)other->faulted_bytes * overlap /
                                      ((double)other->last_ns - (double)other->first_ns));
        }
        bytes += (double)own->faulted_bytes;
        bytes_in_turn +=
            (double)own->faulted_bytes / fmax(1, meanwhile / (double)own->faulted_bytes);
    }
    return fmax(1, bytes / bytes_in_turn);
}

/* A process has an entry for each program that it has been. */
static void describe_processes(const struct site_ledger *ledger, struct traced_run *run)
{
    for (struct traced_process *row = run->processes; row < run->processes + run->process_count;
         row++) {
        row->faulted_bytes = row->refaulted_bytes = NAN;
        for (size_t i = 0; i < process_count(ledger); i++) {
            const struct ledger_process *entry = &ledger->processes[i];
            if (entry->id != row->pid)
                continue;
            row->faulted_bytes = fmax(0, row->faulted_bytes) + (double)entry->faulted_bytes;
            row->refaulted_bytes = fmax(0, row->refaulted_bytes) + (double)entry->refaulted_bytes;
        }
    }
}

const char *site_reader_region(const struct site_reader *reader, size_t number)
{
    const struct ledger_region *entry =
        number - 1 < LEDGER_REGIONS ? &reader->ledger->regions[number - 1] : NULL;
    if (!entry || !entry->described)
        return NULL;
    char *name = text_format("%.*s", REGION_NAME_BYTES, entry->name);
    const char *text = profile_text(reader->profile, *name ? name : "?");
    free(name);
    return text;
}

/* What cannot be told of a region's own blocks is taken to be as for all of their stack's. */
static struct burst burst_of_part(const struct ledger_part *part, const struct ledger_stack *stack)
{
    const double faulted = (double)part->faulted_bytes;
    const double refaulted = (double)part->refaulted_bytes;
    const double share = faulted / fmax(1, (double)stack->faulted_bytes);
    return (struct burst){.from = NAN,
                          .blocks = (double)part->blocks,
                          .faulted_bytes = faulted,
                          .refaulted_bytes = refaulted,
                          .curable_bytes = round(refaulted * (double)stack->curable_bytes /
                                                 fmax(1, (double)stack->refaulted_bytes)),
                          .import_faults = (double)part->import_faults,
                          .later_bytes = round(share * (double)stack->later_bytes),
                          .stranded_bytes = round(share * (double)stack->stranded_bytes)};
}

/* The first burst of a region has what its other ones leave. */
static void add_part(struct site_reader *reader, const struct ledger_part *part)
{
    const uint64_t key = part->key;
    const char *name = site_reader_region(reader, key >> 32);
    struct traced_region *region = name ? run_region(reader->run, name) : NULL;
    const size_t slot = (uint32_t)key;
    if (!region || !region->burst_count || slot >= LEDGER_STACKS ||
        (!reader->readings[slot].sample && part->faulted_bytes < REGION_PART_BYTES))
        return;
    struct burst burst = burst_of_part(part, &reader->ledger->stacks[slot]);
    burst.sample = sample_for(reader, slot);
    region->bursts->faulted_bytes -= fmin(region->bursts->faulted_bytes, burst.faulted_bytes);
    region->bursts->refaulted_bytes -= fmin(region->bursts->refaulted_bytes, burst.refaulted_bytes);
    APPEND(region, burst, burst);
}

/* Names that differ only beyond their limit are one region. */
static void read_regions(struct site_reader *reader)
{
    struct traced_run *run = reader->run;
    for (struct traced_region *region = run->regions;
         run->regions && region < run->regions + run->region_count; region++)
        *region = (struct traced_region){.name = region->name, .bursts = region->bursts};
    for (size_t i = 0; i < LEDGER_REGIONS; i++) {
        const struct ledger_region *entry = &reader->ledger->regions[i];
        const char *name = site_reader_region(reader, i + 1);
        if (!name)
            continue;
        struct traced_region *region = run_add_region(run, name);
        if (!region->burst_count)
            APPEND(region, burst,
                   (struct burst){.sample = sample_for(reader, LEDGER_STACKS), .from = NAN});
        region->entries += (double)entry->entries;
        region->seconds += (double)entry->ns * 1e-9;
        region->faults += (double)entry->faults;
        region->major_faults += (double)entry->major_faults;
        region->user_seconds += (double)entry->user_us * 1e-6;
        region->system_seconds += (double)entry->system_us * 1e-6;
        region->bursts->faulted_bytes += (double)entry->faulted_bytes;
        region->bursts->refaulted_bytes += (double)entry->refaulted_bytes;
    }
    for (size_t i = 0; i < LEDGER_PARTS; i++)
        add_part(reader, &reader->ledger->parts[i]);
}

void site_reader_describe(struct site_reader *reader, const struct traced_shape *const *shapes)
{
    const struct site_ledger *ledger = reader->ledger;
    struct traced_run *run = reader->run;
    if (ledger->has_regions)
        read_regions(reader);
    run->lost_regions = ledger->lost_regions;
    name_new_samples(reader);
    for (size_t i = 0; i < run->sample_count; i++)
        describe_sample(reader->profile, &run->samples[i], &ledger->stacks[reader->slots[i]]);
    add_links(reader, shapes);
    describe_processes(ledger, run);
    run->startup_faults = (double)ledger->startup_faults;
    run->process_concurrency = process_concurrency(ledger);
    run->abstainers = (double)ledger->abstainers;
    run->in_workers = ledger->in_workers;
    run->sampled = ledger->sampled;
}
