#include "inside/recycler/budget.h"

#include "inside/recycler/heap.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/kinds.h"
#include "inside/recycler/pages.h"
#include "inside/recycler/policy.h"
#include "inside/runtime/next.h"

static _Atomic size_t peak; /* The least that the plain run's can have been. */
static size_t resident;     /* At the last look, less what has been given up since. */
static size_t untouched;    /* At the last look. */
static size_t dormant;   /* The part of that which outlasted a free, and is taken for a reserve. */
static size_t announced; /* Growth since the last look. */
static size_t arriving;  /* The growth that is being announced, if it is mapped already. */
static size_t unpeaked;  /* Growth since the last look before a free. */
static size_t trimmed_at;
static _Atomic size_t space_most = SIZE_MAX;
static int64_t looked_ns, freed_ns, next_sampling_ns;
static int64_t ground_ns; /* When there was last less ground than before, or none. */
static size_t ground_seen;
static bool freed = true; /* Since a large block was last allocated. */

static size_t added(void)
{
    return totals.added + totals.ground;
}

size_t budget_headroom(void)
{
    const double share = policy.headroom_share * (double)peak;
    return larger(policy.headroom_bytes, share < 0x1p60 ? (size_t)share : (size_t)1 << 60);
}

size_t budget_margin(void)
{
    const size_t headroom = budget_headroom();
    return less(headroom, larger(RESERVE_BYTES, (size_t)(RESERVE_SHARE * (double)headroom)));
}

/* If it is refused, the process is taken to be full. */
static void look(void)
{
    struct kernel_usage usage;
    looked_ns = kernel.now_ns();
    if (!kernel.usage(&usage)) {
        resident = SIZE_MAX / 4;
        return;
    }
    resident = usage.resident;
    heaps_recount();
    peak = larger(peak, less(resident, added()));
    untouched = less(usage.untouched, arriving);
    dormant = smaller(dormant, untouched);
    announced = 0;
    /* Half, since the main stack and libc's own mappings grow where no retry can be made. */
    space_most =
        usage.address_room == SIZE_MAX
            ? SIZE_MAX
            : less(usage.address_room + totals.kept_space + totals.ground, ADDRESS_RESERVE_BYTES) /
                  2;
}

static size_t expected_growth(void)
{
    return untouched - dormant + announced;
}

static size_t added_allowed(size_t growth)
{
    const size_t own = less(resident, added());
    return budget_margin() + less(peak, own + expected_growth() + growth);
}

bool budget_is_tight(size_t bytes)
{
    return added() > added_allowed(bytes);
}

bool budget_is_spent(void)
{
    return added() > budget_margin();
}

/*
 * What the program has written of a recycled block is its own. A block that is full costs one
 * sample, and the time that goes on the others is limited.
 */
static void sample_blocks_in_use(void)
{
    const int64_t start = kernel.now_ns();
    if (start < next_sampling_ns)
        return;
    int64_t all = 1;
    int64_t open = 0;
    for (struct block *entry = table_oldest(LIST_ADDED), *newer; entry; entry = newer, all++) {
        newer = entry->newer;
        const double share = entry->seen_written ? 0 : pages_written_share(entry);
        const size_t written = (size_t)(share * (double)entry->sampled);
        entry->seen_written |= share == 1;
        open += share < 1;
        table_recount(entry, smaller(entry->added, less(entry->resident, written)), entry->firm);
    }
    const int64_t now = kernel.now_ns();
    const int64_t lost = (now - start) * open / all;
    next_sampling_ns = now + SAMPLING_ONE_PART_IN * (lost < 1000000 ? lost : 1000000);
}

static size_t firm_most(void)
{
    return smaller(budget_margin(), policy.firm_bytes_most);
}

size_t budget_firm_room(size_t wanted)
{
    if (totals.used_firm + wanted > firm_most())
        sample_blocks_in_use();
    return smaller(wanted, less(firm_most(), totals.used_firm));
}

/* Marking small pages costs about as much as writing them, so a little is kept unmarked. */
static size_t unmarked_most(void)
{
    const size_t headroom = budget_headroom();
    return smaller(smaller(2 * headroom, larger(headroom, UNMARKED_BYTES_MOST)),
                   policy.firm_bytes_most);
}

size_t budget_unmarked_room(void)
{
    return less(unmarked_most(), totals.kept_firm + totals.used_firm);
}

void budget_steer(void)
{
    const size_t bytes = budget_margin() ? smaller(unmarked_most(), space_most) / MIB * MIB : 0;
    if (heaps_are_followed && atomic_exchange(&glibc.more_trim, bytes) != bytes)
        glibc_apply();
}

/* Lets go of the lock meanwhile. */
static bool trim_heaps(bool all)
{
    table_unlock();
    budget_steer();
    heaps_trim(all);
    if (!table_lock())
        return false;
    look();
    return true;
}

/* Lets go of the lock meanwhile. Without `freeing`, the block stays kept, and empty. */
static bool give_up(struct block *entry, bool freeing)
{
    struct block block;
    table_take(entry, &block);
    table_unlock();
    if (freeing)
        next.free(block.start);
    else
        pages_drop(block.start, block.capacity);
    if (!table_lock())
        return false;
    resident = less(resident, block.added);
    block.added = block.firm = block.resident = block.whole = 0;
    if (freeing)
        table_forget(&block);
    else
        table_put(&block);
    return true;
}

/* Returns whether there was a block in use that had any. */
static bool take_back_unwritten(void)
{
    struct block *entry = table_oldest(LIST_ADDED);
    while (entry && entry->added == entry->firm)
        entry = entry->newer;
    if (!entry)
        return false;
    pages_take_back(entry);
    if (entry->huge && entry->in_heap)
        heaps_forget_huge();
    /* Until something has been freed, the program may only be allocating all its arrays first. */
    if (entry->added > entry->request.size / 2 && entry->since_ns < freed_ns)
        kind_note_unused(entry);
    resident = less(resident, entry->added - entry->firm);
    entry->resident = entry->firm;
    entry->whole = 0;
    entry->cleared = entry->marked = false;
    table_recount(entry, entry->firm, entry->firm);
    return true;
}

static bool shed(size_t added_most, bool freeing)
{
    if (added() > added_most && table_oldest(LIST_ADDED)) {
        next_sampling_ns = 0;
        sample_blocks_in_use();
    }
    while (added() > added_most && table_oldest(LIST_KEPT))
        if (!give_up(table_oldest(LIST_KEPT), freeing))
            return false;
    if (added() > larger(added_most, budget_margin()) && totals.ground && !trim_heaps(true))
        return false;
    while (totals.added > added_most && take_back_unwritten())
        continue;
    return true;
}

bool budget_drain(size_t added_most)
{
    return shed(added_most, false);
}

static struct block *oldest_kept(void)
{
    return table_oldest(table_oldest(LIST_EMPTY) ? LIST_EMPTY : LIST_KEPT);
}

bool budget_release_all(void)
{
    while (oldest_kept())
        if (!give_up(oldest_kept(), true))
            return false;
    return trim_heaps(true);
}

static bool free_what_is_of_no_use(size_t growth)
{
    for (struct block *entry; (entry = oldest_kept());) {
        if (entry->added && entry->since_ns >= looked_ns - IDLE_NS &&
            totals.kept_space <= less(space_most, growth / 2))
            return true;
        if (!give_up(entry, true))
            return false;
    }
    return true;
}

/*
 * Small blocks can leave ground unseen, which must not pass for the program's own memory. So before
 * the peak is raised much, such ground goes. All of it does once it has been idle for long.
 */
static bool trim_heaps_before(size_t growth)
{
    if (!totals.ground || totals.ground != ground_seen)
        ground_ns = looked_ns;
    ground_seen = totals.ground;
    const bool is_idle = ground_ns < looked_ns - IDLE_NS || totals.ground > space_most;
    const size_t level = less(resident, added()) + announced + growth;
    if (!heaps_are_followed || (!is_idle && level <= trimmed_at + budget_margin() / 8))
        return true;
    if (!trim_heaps(is_idle))
        return false;
    ground_ns = looked_ns;
    trimmed_at = larger(trimmed_at, less(resident, added()) + growth);
    return true;
}

bool budget_make_room(size_t bytes, enum growth_kind growth)
{
    bytes = smaller(bytes, SIZE_MAX / 16);
    const bool after_a_free = growth <= GROWTH_MAPPED && freed;
    arriving = growth == GROWTH_MAPPED ? bytes : 0;
    if (budget_is_tight(bytes)) {
        sample_blocks_in_use();
        look();
    } else if (kernel.now_ns() - looked_ns > LOOK_INTERVAL_NS ||
               (after_a_free && expected_growth() > RESERVE_BYTES)) {
        look();
    }
    const bool freeing = growth != GROWTH_MAPPING;
    if (!trim_heaps_before(bytes) || !shed(added_allowed(bytes), freeing) ||
        (freeing && !free_what_is_of_no_use(bytes)))
        return false;
    /* What was mapped before the last free has had its time to be filled. */
    if (after_a_free) {
        dormant = untouched;
        trimmed_at = smaller(trimmed_at, peak);
        freed = false;
    }
    arriving = 0;
    announced = smaller(announced + bytes, SIZE_MAX / 16);
    unpeaked = smaller(unpeaked + bytes, SIZE_MAX / 16);
    return true;
}

size_t budget_room_beside(size_t bytes)
{
    sample_blocks_in_use();
    const size_t own = less(resident, added());
    return less(budget_margin() + less(peak, own + less(expected_growth(), bytes)), added());
}

bool budget_has_space(size_t capacity)
{
    return budget_margin() && totals.kept_space + capacity <= space_most;
}

void budget_note_free(void)
{
    freed = true;
    freed_ns = kernel.now_ns();
    if (unpeaked < LOOK_BYTES)
        return;
    unpeaked = 0;
    if (totals.added > budget_margin())
        sample_blocks_in_use();
    look();
}

bool budget_has_address_limit(void)
{
    return space_most != SIZE_MAX;
}

bool budget_is_valid(void)
{
    return totals.used_firm <= firm_most() && dormant <= untouched;
}
