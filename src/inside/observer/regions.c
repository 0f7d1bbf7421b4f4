#include "inside/observer/block.h"

#include "base/bare/clock.h"
#include "inside/runtime/runtime.h"
#include "inside/runtime/segment.h"
#include "sys/bare/proc.h"

enum { OPEN_MOST = 64, PROBES_MOST = 256 };

/* In the order in which they began. */
static struct open_region {
    const void *thread;
    struct ledger_region *region; /* NULL if the ledger had no room. */
    bool is_repeat;               /* Another of that name is open, and counts for both. */
    bool is_inherited; /* By a fork. The parent counts its time, and says how long it lasts. */
    struct entry_bytes bytes;
} open_regions[OPEN_MOST];
static size_t open_count;
static THREAD_LOCAL char this_thread;
static THREAD_LOCAL size_t unopened; /* Regions that this thread began beyond that many. */

static size_t region_places, part_places;
static struct rusage settled;
static int64_t settled_ns;

void regions_attach(void)
{
    region_places = shared_places(ledger->regions, LEDGER_REGIONS, 64, sizeof *ledger->regions);
    part_places = shared_places(ledger->parts, LEDGER_PARTS, 256, sizeof *ledger->parts);
}

static bool counts_now(const struct open_region *one)
{
    return one->region && !one->is_repeat && (!one->is_inherited || one->region->open > 0);
}

static uint64_t microseconds_between(struct timeval first, struct timeval second)
{
    return (uint64_t)(1e6 * (timeval_seconds(second) - timeval_seconds(first)) + 0.5);
}

void regions_settle(void)
{
    struct rusage used = settled;
    getrusage(RUSAGE_SELF, &used);
    const int64_t now = clock_ns();
    const long majors = used.ru_majflt - settled.ru_majflt;
    const long faults = used.ru_minflt - settled.ru_minflt + majors;
    for (const struct open_region *one = open_regions; one < open_regions + open_count; one++) {
        if (!counts_now(one))
            continue;
        one->region->ns += one->is_inherited ? 0 : (uint64_t)(now - settled_ns);
        one->region->faults += (uint64_t)faults;
        one->region->major_faults += (uint64_t)majors;
        one->region->user_us += microseconds_between(settled.ru_utime, used.ru_utime);
        one->region->system_us += microseconds_between(settled.ru_stime, used.ru_stime);
    }
    settled = used;
    settled_ns = now;
}

/* What has faulted until now belongs to the regions that were open until now. */
static void pass_boundary(void)
{
    static long looked_at_faults;
    regions_settle();
    if (looked_at_faults != settled.ru_minflt + settled.ru_majflt)
        live_count_all();
    looked_at_faults = settled.ru_minflt + settled.ru_majflt;
}

static struct ledger_region *region_named(const char *name, size_t length, bool *is_new)
{
    const uint64_t hash = hash_of_bytes(name, length);
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        struct ledger_region *region = &ledger->regions[(hash + probe) % region_places];
        if (!slot_take(&region->hash, hash, is_new))
            continue;
        if (*is_new) {
            memcpy(region->name, name, smaller(length, sizeof region->name - 1));
            region->described = true;
            ledger->has_regions = true;
        }
        return region;
    }
    ledger->lost_regions = true;
    *is_new = true;
    return NULL;
}

int regions_begin(const char *name, size_t length)
{
    if (open_count == OPEN_MOST || unopened) {
        unopened++;
        ledger->lost_regions = true;
        return -1;
    }
    pace_stop_sampling();
    pass_boundary();
    bool is_new;
    struct open_region entry = {.thread = &this_thread,
                                .region = region_named(name, length, &is_new)};
    if (is_new && !open_count)
        live_forget_freed();
    for (size_t i = 0; i < open_count; i++)
        entry.is_repeat |= open_regions[i].region == entry.region;
    open_regions[open_count++] = entry;
    if (!entry.region)
        return 0;
    entry.region->entries++;
    entry.region->open++;
    return (int)(entry.region - ledger->regions) + 1;
}

void regions_end(int number, struct entry_bytes *bytes)
{
    const struct ledger_region *wanted =
        number > 0 && number <= LEDGER_REGIONS ? &ledger->regions[number - 1] : NULL;
    if (!wanted && unopened) {
        unopened--;
        return;
    }
    struct open_region *end = open_regions + open_count;
    struct open_region *own = NULL;
    for (struct open_region *one = open_regions; one < end; one++)
        if (wanted ? one->region == wanted && (!own || one->thread == &this_thread)
                   : one->thread == &this_thread)
            own = one;
    if (!own)
        return;
    pass_boundary();
    if (bytes)
        *bytes = own->bytes;
    if (own->region && !own->is_inherited)
        own->region->open--;
    for (struct open_region *later = own + 1; !own->is_repeat && later < end; later++)
        if (later->region == own->region) {
            later->is_repeat = false;
            break;
        }
    memmove(own, own + 1, (size_t)(end - own - 1) * sizeof *own);
    open_count--;
}

static struct ledger_part *part_of(const struct ledger_region *region,
                                   const struct ledger_stack *stack)
{
    const uint64_t key =
        (uint64_t)(region - ledger->regions + 1) << 32 | (uint64_t)(stack - ledger->stacks);
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        struct ledger_part *part = &ledger->parts[(mix(1, key) + probe) % part_places];
        bool is_new;
        if (slot_take(&part->key, key, &is_new))
            return part;
    }
    return NULL;
}

void regions_add(const struct ledger_stack *stack, struct region_counts counts)
{
    for (struct open_region *one = open_regions; one < open_regions + open_count; one++) {
        one->bytes.faulted += counts.faulted;
        one->bytes.refaulted += counts.refaulted;
        if (!counts_now(one))
            continue;
        one->region->faulted_bytes += counts.faulted;
        one->region->refaulted_bytes += counts.refaulted;
        struct ledger_part *part = part_of(one->region, stack);
        if (part) {
            part->blocks += counts.blocks;
            part->faulted_bytes += counts.faulted;
            part->refaulted_bytes += counts.refaulted;
            part->import_faults += counts.import_faults;
        }
    }
}

bool regions_are_open(void)
{
    return open_count > 0;
}

void regions_inherit(void)
{
    settled = (struct rusage){0};
    for (size_t i = 0; i < open_count; i++)
        open_regions[i].is_inherited = true;
}
