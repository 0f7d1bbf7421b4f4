#include "inside/observer/block.h"

#include "base/bare/clock.h"

#include <string.h>

enum { LIVE_MOST = 4096, REVIEW_NS = 100000000, ONE_PART_IN = 200 };

_Atomic uint8_t live_filter[1 << LIVE_FILTER_BITS];
/* The highest address first, since new mappings come below the old ones. */
static struct observed_block blocks[LIVE_MOST];
static size_t count;

/* The place of the first block that starts below an address. */
static size_t place_below(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)blocks[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct observed_block *live_find(const void *start, size_t bytes)
{
    const size_t place = place_below((uintptr_t)start + bytes);
    return place < count && (uintptr_t)blocks[place].start + blocks[place].bytes > (uintptr_t)start
               ? &blocks[place]
               : NULL;
}

void live_remove(struct observed_block *block)
{
    --*live_count(block->start);
    count--;
    memmove(block, block + 1, (size_t)(blocks + count - block) * sizeof *block);
}

/* The older half, which has most likely been used by now. */
static void make_room(void)
{
    double mean_ns = 0;
    for (size_t i = 0; i < count; i++)
        mean_ns += (double)blocks[i].looked_ns / (double)count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if ((double)blocks[i].looked_ns > mean_ns && kept < LIVE_MOST - 1) {
            blocks[kept++] = blocks[i];
        } else {
            block_end(&blocks[i], true);
            --*live_count(blocks[i].start);
        }
    }
    count = kept;
}

void live_add(const struct observed_block *block)
{
    for (struct observed_block *stale; (stale = live_find(block->start, block->bytes));)
        live_remove(stale);
    if (count == LIVE_MOST)
        make_room();
    const size_t place = place_below((uintptr_t)block->start);
    memmove(blocks + place + 1, blocks + place, (count++ - place) * sizeof *block);
    blocks[place] = *block;
    ++*live_count(block->start);
}

void live_review(void)
{
    static int64_t due_ns;
    const int64_t start = clock_ns();
    if (start < due_ns)
        return;
    for (struct observed_block *block = blocks; block < blocks + count; block++)
        if (block->absent && start - block->looked_ns > REVIEW_NS)
            block_look(block);
    if (regions_are_open())
        regions_settle();
    due_ns = start + REVIEW_NS + ONE_PART_IN * (clock_ns() - start);
}

void live_count_all(void)
{
    for (struct observed_block *block = blocks; block < blocks + count; block++)
        if (block->absent)
            block_count_faults(block);
}

void live_forget_freed(void)
{
    for (struct observed_block *block = blocks; block < blocks + count; block++)
        block->freed_before = 0;
    blocks_forget_freed();
}

void live_clear(bool ending)
{
    for (; count; count--) {
        if (ending)
            block_end(&blocks[count - 1], true);
        --*live_count(blocks[count - 1].start);
    }
}
