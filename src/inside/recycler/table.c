#include "inside/recycler/table.h"

#include <string.h>

struct totals totals;
_Atomic uint8_t table_filter[1 << FILTER_BITS];

static struct timed_lock lock = TIMED_LOCK_INITIALIZER;
static atomic_bool lock_is_lost;

static struct block entries[BLOCKS_MOST];
/* Places in `entries`: first the `count` that are filled, by address, and then the vacated ones. */
static uint16_t order[BLOCKS_MOST];
static size_t count, ever_filled;
static struct ends {
    struct block *oldest, *newest;
} lists[LISTS];
static size_t held_added, held_firm;

bool table_lock(void)
{
    if (!lock_is_lost && timed_lock_take(&lock))
        return true;
    lock_is_lost = true;
    return false;
}

void table_unlock(void)
{
    timed_lock_release(&lock);
}

static struct ends *list_of(const struct block *block)
{
    if (block->kept)
        return &lists[block->added ? LIST_KEPT : LIST_EMPTY];
    return block->added ? &lists[LIST_ADDED] : NULL;
}

static void link_in(struct block *entry)
{
    struct ends *list = list_of(entry);
    entry->older = list ? list->newest : NULL;
    entry->newer = NULL;
    if (list)
        list->newest = *(entry->older ? &entry->older->newer : &list->oldest) = entry;
}

static void link_out(struct block *entry)
{
    struct ends *list = list_of(entry);
    if (!list)
        return;
    *(entry->older ? &entry->older->newer : &list->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &list->newest) = entry->older;
}

/* `sign` is 1, or the -1 that wraps round. */
static void add_to_totals(struct totals *sums, const struct block *entry, size_t sign)
{
    sums->added += sign * entry->added;
    *(entry->kept ? &sums->kept_firm : &sums->used_firm) += sign * entry->firm;
    if (entry->kept)
        sums->kept_space += sign * entry->capacity;
}

/* How many entries start below an address. */
static size_t count_below(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)entries[order[middle]].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct block *table_find(const void *start, size_t bytes)
{
    const size_t below = count_below((uintptr_t)start + smaller(bytes, ~(uintptr_t)start));
    struct block *entry = below ? &entries[order[below - 1]] : NULL;
    return entry && (uintptr_t)entry->start + entry->capacity > (uintptr_t)start ? entry : NULL;
}

struct block *table_oldest(enum block_list list)
{
    return lists[list].oldest;
}

struct block *table_newest(enum block_list list)
{
    return lists[list].newest;
}

void table_recount(struct block *entry, size_t added, size_t firm)
{
    add_to_totals(&totals, entry, SIZE_MAX);
    const bool moves = !added != !entry->added;
    if (moves)
        link_out(entry);
    entry->added = added;
    entry->firm = smaller(firm, added);
    if (moves)
        link_in(entry);
    add_to_totals(&totals, entry, 1);
}

void table_remove(struct block *entry)
{
    const size_t place = count_below((uintptr_t)entry->start);
    memmove(order + place, order + place + 1, (--count - place) * sizeof *order);
    order[count] = (uint16_t)(entry - entries);
    link_out(entry);
    add_to_totals(&totals, entry, SIZE_MAX);
    --*table_count_at(entry->start + entry->capacity);
}

/* Blocks that are never freed must not fill the table for good. */
bool table_has_room(void)
{
    enum { TRIES = 8, SPARE = 256 /* For blocks that other threads hold. */ };
    static size_t turn;
    for (size_t i = 0; count >= BLOCKS_MOST - SPARE && i < TRIES; i++) {
        struct block *entry = &entries[turn++ % ever_filled];
        if (table_find(entry->start, 1) == entry && !list_of(entry))
            table_remove(entry);
    }
    return count < BLOCKS_MOST - SPARE;
}

static void count_as_held(struct block *block, size_t added, size_t firm)
{
    totals.added += added - block->held_added;
    totals.used_firm += firm - block->held_firm;
    held_added += added - block->held_added;
    held_firm += firm - block->held_firm;
    block->held_added = added;
    block->held_firm = firm;
}

void table_hold(struct block *block)
{
    count_as_held(block, block->added, block->kept ? 0 : block->firm);
}

void table_forget(struct block *block)
{
    count_as_held(block, 0, 0);
}

void table_take(struct block *entry, struct block *block)
{
    *block = *entry;
    table_hold(block);
    table_remove(entry);
}

bool table_put(struct block *block)
{
    table_forget(block);
    for (struct block *stale; (stale = table_find(block->start, block->capacity));)
        table_remove(stale);
    if (count == BLOCKS_MOST)
        return false;
    const uint16_t vacant = count < ever_filled ? order[count] : (uint16_t)ever_filled++;
    const size_t place = count_below((uintptr_t)block->start);
    memmove(order + place + 1, order + place, (count++ - place) * sizeof *order);
    order[place] = vacant;
    struct block *entry = &entries[vacant];
    *entry = *block;
    link_in(entry);
    add_to_totals(&totals, entry, 1);
    ++*table_count_at(entry->start + entry->capacity);
    return true;
}

void block_move(struct block *block, char *start, size_t capacity)
{
    block->start = start;
    block->capacity = capacity;
    block->resident = smaller(block->resident, capacity);
    block->whole = smaller(block->whole, capacity);
    block->added = smaller(block->added, capacity);
    block->firm = smaller(block->firm, capacity);
}

void table_note_sharing(void)
{
    for (size_t i = 0; i < count; i++)
        entries[order[i]].whole = 0;
}

void table_drop_held(void)
{
    table_forget(&(struct block){.held_added = held_added, .held_firm = held_firm});
}

static bool list_is_valid(const struct ends *list, size_t *listed)
{
    const struct block *older = NULL;
    for (const struct block *entry = list->oldest; entry; older = entry, entry = entry->newer)
        if (entry->older != older || list_of(entry) != list || !(*listed)--)
            return false;
    return list->newest == older;
}

bool table_is_valid(void)
{
    struct totals sums = {.added = held_added, .used_firm = held_firm};
    size_t listed = 0;
    const char *end = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct block *entry = &entries[order[i]];
        if ((uintptr_t)entry->start < (uintptr_t)end ||
            !table_may_hold(entry->start + entry->capacity) || entry->firm > entry->added ||
            entry->added > entry->capacity || entry->whole > entry->capacity ||
            entry->request.size > entry->capacity || entry->held_added || entry->held_firm)
            return false;
        end = entry->start + entry->capacity;
        listed += list_of(entry) != NULL;
        add_to_totals(&sums, entry, 1);
    }
    for (size_t list = 0; list < LISTS; list++)
        if (!list_is_valid(&lists[list], &listed))
            return false;
    return !listed && sums.added == totals.added && sums.kept_space == totals.kept_space &&
           sums.kept_firm == totals.kept_firm && sums.used_firm == totals.used_firm;
}
