#include "recycle/budget.h"

#include "base/clock.h"
#include "recycle/evidence.h"
#include "recycle/live.h"
#include "recycle/loan.h"
#include "recycle/policy.h"
#include "recycle/release.h"
#include "recycle/shelf.h"
#include "recycle/usage.h"
#include "sys/region.h"

/* Growth of this much is worth a look of its own. */
#define LOOK_BYTES (4 * MIB)
#define LOOK_INTERVAL_NS 1500000
/* While what is kept fits the margin, growth needs no answer. */
#define EASY_INTERVAL_NS 50000000
#define IDLE_NS INT64_C(10000000000)

/*
 * Whether a large block has been allocated since the last look at a peak, and freed since one was
 * allocated.
 */
static atomic_bool grown, freed = true;
static atomic_bool ever_kept;
static _Atomic size_t returned_to_heap; /* Kept in vain, and given back to make room. */

static void set(atomic_bool *flag)
{
    if (!*flag)
        *flag = true;
}

static size_t headroom(void)
{
    const double share = policy.headroom_share * (double)usage.own_peak_bytes;
    return larger(policy.headroom_bytes, share < 0x1p60 ? (size_t)share : (size_t)1 << 60);
}

bool budget_strains_heap(void)
{
    return returned_to_heap > headroom() / 4;
}

/* The rest of the headroom is for growth between looks, holes in the heap, and our own tables. */
static size_t margin(void)
{
    return smaller(less(headroom() / 8 * (budget_strains_heap() ? 3 : 6), 2 * MIB),
                   less(headroom(), 6 * MIB));
}

static size_t idle_allowed(size_t growth)
{
    return less(usage.own_peak_bytes, usage.own_bytes + usage.upcoming_bytes + growth) + margin();
}

/*
 * By the blocks alone, which cannot creep upward with holes in the heap as the resident size can.
 */
bool budget_is_tight(size_t bytes)
{
    return usage_idle_bytes() > less(live_peak_bytes(), live_bytes() + bytes) + margin();
}

/*
 * Before the process passes its peak, what only seems to be the program's own has to go: blocks
 * that it was lent and left empty, and holes in the heap that keeping blocks has made or held in
 * place.
 */
static void approach_peak(size_t bytes, bool from_heap)
{
    static _Atomic size_t trimmed_level;
    const size_t before = usage.own_bytes;
    if (before + bytes <= usage.own_peak_bytes)
        return;
    loan_audit();
    const bool trims = policy.libc_allocator && !from_heap && bytes >= LOOK_BYTES &&
                       before + bytes > trimmed_level + margin();
    if (trims)
        next_trim();
    usage_look(false);
    usage.own_peak_bytes =
        larger(usage.own_bytes, less(usage.own_peak_bytes, less(before, usage.own_bytes)));
    if (trims)
        trimmed_level = usage.own_bytes + bytes;
}

static bool needs_a_look(size_t bytes)
{
    static _Atomic size_t largest;
    const bool crowded = usage_idle_bytes() > margin();
    if (bytes >= LOOK_BYTES && (crowded || bytes > largest)) {
        largest = larger(largest, bytes);
        return true;
    }
    return clock_ns() - usage.looked_ns >
           (crowded || bytes >= LOOK_BYTES ? LOOK_INTERVAL_NS : EASY_INTERVAL_NS);
}

void budget_make_room(size_t bytes, enum growth growth)
{
    const bool is_block = growth == GROWTH_BLOCK || growth == GROWTH_REMAPPED;
    if (is_block)
        set(&grown);
    if (!ever_kept && (!is_block || (bytes < LOOK_BYTES && !freed)))
        return;
    bytes = smaller(bytes, SIZE_MAX / 4);
    const bool from_heap = growth == GROWTH_BLOCK && bytes < ALWAYS_MAPPED_BYTES;
    const enum disposal disposal = growth == GROWTH_MAPPING ? DRAIN
                                   : from_heap              ? RETURN_TO_HEAP
                                                            : RETURN_TO_KERNEL;
    const bool looks = needs_a_look(bytes);
    if (looks) {
        /* What was mapped before the last free has had its time to be filled. */
        usage_look(is_block && atomic_exchange(&freed, false));
        release_older(usage.looked_ns - IDLE_NS, disposal == DRAIN ? DRAIN : RETURN_TO_KERNEL);
    }
    const size_t idle = usage_idle_bytes();
    /* The heap may well have room for it; nothing else has. */
    if (looks || !from_heap) {
        const size_t allowed = idle_allowed(bytes);
        usage.upcoming_bytes += looks ? 0 : bytes;
        while (usage_idle_bytes() > allowed && release_one(disposal))
            continue;
    }
    while (
        is_block &&
        (budget_is_tight(bytes) || shelf_capacity_bytes() > less(usage.address_room, bytes / 2)) &&
        release_one(disposal))
        continue;
    if (from_heap && idle > usage_idle_bytes() &&
        !sizes_are_growing(&(struct request){.size = larger(bytes, LARGE_BYTES)}))
        returned_to_heap += less(idle, usage_idle_bytes());
    if (looks && ever_kept)
        approach_peak(bytes, from_heap);
}

void budget_make_way(void)
{
    while (usage_idle_bytes() > smaller(margin(), policy.firm_bytes_most) && release_one(DRAIN))
        continue;
}

/* The program is at a peak if it has grown since it last freed a block. */
static void look_at_peak(size_t freeing)
{
    if (grown &&
        (freeing >= LOOK_BYTES || live_bytes() + freeing >= live_peak_bytes() || needs_a_look(0))) {
        grown = false;
        usage_look(false);
    }
    set(&freed);
}

/*
 * A block is often made before the one that it replaces is freed, and filled only afterwards. The
 * two would never have been resident together.
 */
static bool fits_beside_upcoming(size_t resident)
{
    if (usage.upcoming_bytes < LOOK_BYTES)
        return true;
    while (usage_idle_bytes() + resident > idle_allowed(0))
        if (!release_one(RETURN_TO_KERNEL))
            return false;
    return true;
}

/* Marking small pages as free costs half as much as writing them, so a little is kept unmarked. */
static size_t firm_room(void)
{
    const size_t most = smaller(2 * headroom(), larger(headroom(), 64 * MIB));
    return less(smaller(most, policy.firm_bytes_most), shelf_firm_bytes() + live_firm_bytes());
}

bool budget_keep(struct block *block, bool copied)
{
    if (!copied)
        look_at_peak(block->resident);
    usage.own_bytes = less(usage.own_bytes, block->resident);
    if (!headroom() || !fits_beside_upcoming(block->resident) ||
        shelf_capacity_bytes() + block->capacity > usage.address_room)
        return false;
    const size_t room = firm_room();
    const size_t huge = huge_page_size();
    block->firm = block->resident;
    /* Whole huge pages are marked for next to nothing, and a part of one only by splitting it. */
    const bool in_huge_pages = huge && block->capacity >= 4 * huge && room >= 2 * huge;
    if (block->resident > (in_huge_pages ? room / 2 : room)) {
        const size_t marked =
            release_lazily(block->start, block->capacity, in_huge_pages ? huge : page_size());
        if (marked == SIZE_MAX)
            return false;
        block->firm = smaller(block->resident, block->capacity - marked);
    }
    set(&ever_kept);
    const bool kept = shelf_put(block);
    usage_note_idle();
    return kept;
}

size_t budget_slack_most(void)
{
    return smaller(margin(), policy.firm_bytes_most) / 2;
}

size_t budget_slack_room(void)
{
    return less(budget_slack_most(), live_firm_bytes());
}

bool budget_loosen_slack(struct block *block, size_t size)
{
    const size_t slack = less(block->resident, size);
    const size_t edges = 2 * huge_page_size();
    if (usage.address_room != SIZE_MAX || slack < edges || budget_slack_room() < edges ||
        !release_can_take_slack())
        return false;
    const size_t marked = release_lazily(block->start + size, slack, huge_page_size());
    if (marked != SIZE_MAX)
        block->firm = slack - marked;
    return marked != SIZE_MAX;
}

size_t budget_credit(void)
{
    usage_look(false);
    return smaller(less(usage.own_peak_bytes + headroom(), usage.own_bytes + usage_idle_bytes()),
                   policy.firm_bytes_most);
}
