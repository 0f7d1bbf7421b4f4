/* The bins' ordering rules, with streams whose events the test completes. Also run under TSan. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "lab/alloc/bins.h"
#include "sys/team.h"

#include <stdlib.h>
#include <string.h>

enum { STREAMS = 6, THREADS = 8 };

/* Work on a stream is numbered, and finishes in order. */
static struct {
    _Atomic uint64_t queued[STREAMS], finished[STREAMS];
    atomic_size_t live, limit, live_events, violations;
} world;

struct event {
    size_t stream;
    uint64_t position;
};

/* A block's memory says which work of each stream last used it. */
struct memory {
    uint64_t used[STREAMS];
    size_t device, bytes;
};

static void finish_to(size_t stream, uint64_t position)
{
    for (uint64_t done = world.finished[stream];
         done < position &&
         !atomic_compare_exchange_weak(&world.finished[stream], &done, position);)
        continue;
}

/* Whether unfinished work uses it, on any stream but `own`. */
static bool in_flight(const struct memory *memory, size_t own)
{
    for (size_t stream = 0; stream < STREAMS; stream++)
        if (stream != own && memory->used[stream] > world.finished[stream])
            return true;
    return false;
}

static void *allocate(void *context, size_t device, size_t bytes, struct error *error)
{
    (void)context;
    if (world.live >= world.limit) {
        error_set(error, STATUS_FAILED, "the device is full");
        return NULL;
    }
    world.live++;
    struct memory *memory = heap_array(1, sizeof *memory);
    memory->device = device;
    memory->bytes = bytes;
    return memory;
}

static void release(void *context, size_t device, void *data, size_t bytes)
{
    (void)context;
    const struct memory *memory = data;
    world.violations +=
        in_flight(memory, STREAMS) || memory->device != device || memory->bytes != bytes;
    world.live--;
    free(data);
}

static bool record(void *context, size_t device, size_t stream, void **event, struct error *error)
{
    (void)context;
    (void)device;
    (void)error;
    world.live_events += !*event;
    *event = *event ? *event : heap_bytes(sizeof(struct event));
    *(struct event *)*event = (struct event){stream, world.queued[stream]};
    return true;
}

static bool has_passed(void *context, void *event)
{
    (void)context;
    return world.finished[((struct event *)event)->stream] >= ((struct event *)event)->position;
}

static void await(void *context, void *event)
{
    (void)context;
    finish_to(((struct event *)event)->stream, ((struct event *)event)->position);
}

static void discard(void *context, void *event)
{
    (void)context;
    world.live_events--;
    free(event);
}

static struct bins *open_bins(bool host_writes, bool one_lock, size_t cap)
{
    world.limit = SIZE_MAX;
    return bins_open(
        &(struct bins_request){{NULL, allocate, release, record, has_passed, await, discard},
                               {one_lock ? &lock_pthread : &lock_opportunistic, 10, false},
                               one_lock,
                               host_writes,
                               2,
                               STREAMS,
                               cap});
}

static struct bin_block *take(struct bins *bins, size_t stream)
{
    return bins_take(bins, 0, stream, 1000, &(struct error){0});
}

/* Queues work on the blocks in each stream of a bit set, then frees them behind shared fences. */
static void use_and_give(struct bins *bins, struct bin_block *const *blocks, size_t count,
                         unsigned streams)
{
    struct fence *fences[BLOCK_FENCES_MOST];
    size_t fenced = 0;
    for (size_t stream = 0; stream < STREAMS; stream++) {
        if (!(streams >> stream & 1))
            continue;
        const uint64_t position = ++world.queued[stream];
        for (size_t i = 0; i < count; i++)
            ((struct memory *)block_data(blocks[i]))->used[stream] = position;
        fences[fenced++] = bins_fence(bins, 0, stream, &(struct error){0});
    }
    for (size_t i = 0; i < count; i++)
        bins_give(bins, blocks[i], fences, fenced);
    while (fenced)
        fence_release(fences[--fenced]);
}

/* Whether a stream is handed this block before a new one is made. All go back unused. */
static bool is_offered(struct bins *bins, size_t stream, const struct bin_block *wanted)
{
    struct bin_block *taken[64];
    size_t count = 0;
    bool offered = false;
    for (const size_t live = world.live; world.live == live && count < LENGTH(taken); count++)
        offered |= (taken[count] = take(bins, stream)) == wanted;
    use_and_give(bins, taken, count, 0);
    return offered;
}

static void finish(size_t stream)
{
    finish_to(stream, world.queued[stream]);
}

static void test_order(void)
{
    struct bins *bins = open_bins(false, false, SIZE_MAX);
    struct bin_block *block = take(bins, 0);
    use_and_give(bins, &block, 1, 1);
    tap_check(!is_offered(bins, 1, block),
              "another stream does not get a block whose event is pending");
    struct bin_block *again = take(bins, 0);
    tap_check(again == block, "its own stream gets it at once, ahead of idle blocks");
    use_and_give(bins, &again, 1, 0);
    tap_check(!is_offered(bins, 1, block),
              "taking it early and giving it back unused does not lose the event");
    finish(0);
    tap_check(is_offered(bins, 1, block), "once the event completes, any stream gets it");

    block = take(bins, 0);
    use_and_give(bins, &block, 1, 1 | 2 | 4);
    finish(1);
    tap_check(!is_offered(bins, 0, block),
              "a block waits for all its events, even on its own stream");
    finish(0);
    finish(2);
    tap_check(is_offered(bins, 3, block), "and no longer");
    bins_close(bins);

    bins = open_bins(true, false, SIZE_MAX);
    block = take(bins, 0);
    use_and_give(bins, &block, 1, 1);
    tap_check(!is_offered(bins, 0, block),
              "a pinned block is not handed out while its copy is in flight");
    finish(0);
    tap_check(is_offered(bins, 0, block), "but is afterwards");
    bins_close(bins);
}

static void test_economy(void)
{
    struct bins *bins = open_bins(false, false, 4096);
    struct bin_block *blocks[6];
    for (size_t round = 0; round < 100; round++) {
        for (size_t i = 0; i < 4; i++)
            blocks[i] = take(bins, 0);
        use_and_give(bins, blocks, 4, 1);
    }
    struct bins_counts counts = bins_count(bins);
    tap_check(counts.real_allocs == 4 && counts.hits == 396 && counts.frees == 400 &&
                  counts.wasted_bytes == 400 * 24,
              "hits, real allocations and waste are counted");
    tap_check(counts.events_recorded == 100 && counts.events_made == 2,
              "one event serves four blocks, and events are pooled");
    for (size_t i = 0; i < 6; i++)
        blocks[i] = take(bins, 0);
    use_and_give(bins, blocks, 6, 1);
    tap_check(bins_count(bins).cached_bytes == 4096 && world.live == 4,
              "the cache keeps to its cap");

    world.limit = 4;
    struct error error;
    blocks[0] = bins_take(bins, 1, 1, 5000, &error);
    tap_check(blocks[0] && world.live == 1, "out of memory, it empties the cache and tries again");
    world.limit = 1;
    tap_check(!bins_take(bins, 1, 1, 5000, &error) && strstr(error.message, "8 KiB") &&
                  strstr(error.message, "device is full"),
              "and then fails, with the size and the cause");
    use_and_give(bins, blocks, 1, 0);
    bins_close(bins);
}

struct storm {
    struct bins *bins;
    bool host_writes;
    uint64_t seed;
};

static void blow(void *context, size_t member)
{
    const struct storm *storm = context;
    uint64_t seed = storm->seed * THREADS + member;
    for (size_t turn = 0; turn < 1500; turn++) {
        const size_t stream = random_below(&seed, STREAMS);
        struct bin_block *blocks[3];
        const size_t count = 1 + random_below(&seed, LENGTH(blocks));
        for (size_t i = 0; i < count; i++) {
            const size_t bytes = 1 + random_below(&seed, 1500);
            const size_t device = random_below(&seed, 2);
            blocks[i] = bins_take(storm->bins, device, stream, bytes, &(struct error){0});
            const struct memory *memory = block_data(blocks[i]);
            world.violations += in_flight(memory, storm->host_writes ? STREAMS : stream) ||
                                memory->bytes < bytes || memory->device != device;
        }
        const unsigned own = random_below(&seed, 8) ? 1U << stream : 0;
        use_and_give(storm->bins, blocks, count,
                     own | (random_below(&seed, 4) ? 0 : 1U << random_below(&seed, STREAMS)));
        if (random_below(&seed, 3) == 0)
            finish(random_below(&seed, STREAMS));
        if (random_below(&seed, 700) == 0)
            bins_trim(storm->bins);
    }
}

int main(void)
{
    test_order();
    test_economy();
    for (unsigned run = 0; run < 8; run++) {
        struct storm storm = {open_bins(run & 1, run & 2, run & 4 ? 30000 : SIZE_MAX), run & 1,
                              run};
        team_run(THREADS, false, blow, &storm, &(struct error){0});
        const struct bins_counts counts = bins_count(storm.bins);
        bins_close(storm.bins);
        tap_check(!world.violations && !world.live && !world.live_events &&
                      counts.hits > counts.real_allocs,
                  "seed %u: no block is reused or released in flight, and nothing leaks", run);
    }
    return tap_done();
}
