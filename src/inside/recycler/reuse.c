#include "inside/recycler/budget.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/kinds.h"
#include "inside/recycler/pages.h"
#include "inside/recycler/policy.h"
#include "inside/recycler/supply.h"
#include "inside/runtime/next.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "sys/bare/region.h"

#include <string.h>

/* Advice for huge pages cannot be taken off, so such a block goes only to the caller that gave it.
 */
static bool can_serve(const struct block *entry, const struct request *request)
{
    const struct request *last = &entry->request;
    const bool can_move = (size_t)1 << request->alignment_log <= page_size();
    return last->alignment_log == request->alignment_log && last->node == request->node &&
           (!entry->advised || last->caller == request->caller) &&
           (policy.exact_sizes ? last->size == request->size
                               : can_move || entry->capacity >= request->size);
}

/* Any part of a block is worth having if it would otherwise be given up for the new one. */
struct block *reuse_choose(const struct request *request)
{
    const size_t size = request->size;
    const bool tight = budget_is_tight(size);
    const size_t least = tight ? size / 4 : size - size / 8;
    const size_t most = tight ? SIZE_MAX : size + size / 4;
    struct block *best = NULL;
    size_t best_distance = SIZE_MAX;
    for (struct block *entry = table_newest(LIST_KEPT); entry && best_distance >= page_size();
         entry = entry->older) {
        /* A missing byte has to be faulted in, and a spare one only cleared. */
        const size_t distance =
            less(entry->capacity, size) + less(size, entry->capacity) * REUSED_PER_REFAULTED;
        if (distance < best_distance && entry->capacity >= least && entry->capacity <= most &&
            can_serve(entry, request)) {
            best = entry;
            best_distance = distance;
        }
    }
    return best;
}

/* The kernel aligns a mapping of whole huge pages, which then keeps them whenever it moves. */
static size_t size_to_grow_to(const struct block *block, size_t size)
{
    const size_t unit = policy.huge_page;
    if (!unit || size < 8 * unit || budget_has_address_limit())
        return size;
    const size_t before =
        page_size() - (size_t)(align_up(block->start, page_size()) - block->start);
    return (size + 2 * page_size() + unit - 1) / unit * unit - before - page_size() / 2;
}

/* Under glibc a kept block has a mapping to itself, so this only moves pages. */
static bool resize(struct block *block, size_t size)
{
    if (size <= block->capacity && block->capacity <= 2 * size)
        return true;
    /* mremap() refuses a mapping that advice on most of it has split, as NumPy's does. */
    char *first = align_down(block->start, page_size());
    if (block->advised && size > block->capacity)
        kernel.advise(first, (size_t)(block->start + block->capacity - first), MADV_HUGEPAGE);
    char *moved =
        next.realloc(block->start, size > block->capacity ? size_to_grow_to(block, size) : size);
    if (!moved)
        return false;
    block->start = moved;
    block->capacity = next.usable_size(moved);
    block->resident = smaller(block->resident, block->capacity);
    block->whole = smaller(block->whole, block->capacity);
    return true;
}

static void clear(const struct block *block)
{
    memset(block->start, 0, block->whole);
    pages_clear(block->start + block->whole, block->capacity - block->whole);
}

/* Leaves the block with the pages of `span` and no others. */
static void drop_outside(struct block *block, struct span span)
{
    char *end = span.start + span.bytes;
    pages_drop(block->start, (size_t)(span.start - block->start));
    pages_drop(end, (size_t)(block->start + block->capacity - end));
    block->resident = smaller(block->resident, span.bytes);
}

/*
 * The program may leave the block empty, and then grow. So no more of it may be firm than the room
 * that `firm` comes with. The rest is in huge pages, or marked, so that it can be taken back. Where
 * the kernel allows neither, that rest is dropped, and has to be faulted in again.
 */
static void prepare(struct block *block, size_t huge_page)
{
    const size_t room = block->firm;
    const bool can_page_out = block->resident > room && pages_can_page_out();
    const bool is_covered = block->resident <= room || can_page_out;
    const bool clears = policy.clears || block->request.zeroed || !is_covered ||
                        (block->marked && !policy.marks_in_use);
    struct span huge = pages_within(block->start, block->whole, huge_page);
    const bool wants_huge =
        block->huge || block->reuses >= REUSES_BEFORE_HUGE || block->resident > room;
    block->huge |= wants_huge && huge.bytes;
    if (!wants_huge || !pages_make_huge(huge))
        huge = (struct span){block->start, 0};
    /* Only zeros can be had back from a huge page. */
    const size_t recoverable = clears ? huge.bytes : 0;
    const bool fits = block->resident - recoverable <= room;
    if (!fits && !can_page_out && !huge.bytes) {
        drop_outside(block, (struct span){block->start, room});
        block->whole = smaller(block->whole, room);
    }
    if (clears)
        clear(block);
    else
        pages_clear_samples(block);
    if (!fits && !can_page_out && huge.bytes) {
        drop_outside(block, huge);
        block->whole = 0;
    }
    const bool marks_all = !fits && can_page_out;
    /* Huge pages are marked too, so that the kernel can have them even if no call is made. */
    block->marked =
        pages_mark(marks_all ? pages_within(block->start, block->capacity, page_size()) : huge);
    block->added = block->resident;
    block->firm = marks_all ? 0 : block->resident - recoverable;
}

static void follow(struct block *block)
{
    if (!table_lock())
        return;
    table_put(block);
    table_unlock();
}

char *reuse_hand_out(struct block *entry, const struct request *request)
{
    struct block block;
    table_take(entry, &block);
    block.kept = false;
    block.firm = budget_firm_room(block.added);
    table_hold(&block);
    const size_t huge_page =
        request->size / 2 >= policy.huge_page ? pages_huge_size(budget_headroom()) : 0;
    if (!budget_make_room(less(request->size, block.resident), GROWTH_BLOCK))
        return NULL;
    table_unlock();
    if (!resize(&block, request->size)) {
        next.free(block.start);
        if (table_lock()) {
            table_forget(&block);
            table_unlock();
        }
        return NULL;
    }
    block.request = *request;
    block.sampled = request->size;
    block.since_ns = kernel.now_ns();
    block.reuses = (uint8_t)smaller(block.reuses + 1U, REUSES_BEFORE_HUGE);
    block.cleared = true;
    block.seen_written = false;
    prepare(&block, huge_page);
    follow(&block);
    if (tally) {
        tally->recycled_blocks++;
        tally->recycled_bytes += request->size;
    }
    return block.start;
}

/* They are resident at once, so as many are made as there is room for, and no more. */
void reuse_hand_out_new(struct block *block)
{
    const struct request *request = &block->request;
    struct span huge = {0};
    if (request->size / 2 >= policy.huge_page && pages_huge_size(budget_headroom()) &&
        kind_expects_filling(block))
        huge = pages_within(block->start, smaller(request->size, budget_room_beside(request->size)),
                            policy.huge_page);
    if (!huge.bytes) {
        table_put(block);
        table_unlock();
        return;
    }
    block->added = huge.bytes;
    table_hold(block);
    table_unlock();
    block->cleared = block->huge = pages_make_huge(huge);
    if (!block->huge)
        pages_drop(huge.start, huge.bytes);
    block->marked = block->huge && pages_mark(huge);
    block->resident = block->added = block->huge ? huge.bytes : 0;
    follow(block);
    if (tally)
        tally->huge_blocks += block->huge;
}

/* With the lock. It also draws the evidence from a block that is not to be kept. */
static bool is_worth_keeping(struct block *block)
{
    const bool is_counted =
        block->cleared && (block->came_resident || block->whole >= block->request.size);
    if (!is_counted && !pages_count(block))
        return false;
    const bool filled = kind_note_freed(block);
    if (block->came_resident || block->altered)
        return false;
    const size_t size = block->request.size;
    const bool mapped = has_own_mapping(block->start);
    const bool pays = is_always_mapped(size) || block->remapped || block->reuses ||
                      (!policy.glibc && heap_refaults(size));
    /* Of another allocator's memory, only what is resident is known to be clearable. */
    const bool can_hold = policy.glibc ? mapped : block->whole == block->capacity;
    const bool fits = budget_has_space(block->capacity);
    if (tally && !block->reuses)
        ++*(!filled              ? &tally->sparse_blocks
            : !pays || !can_hold ? &tally->heap_blocks
            : fits               ? &tally->kept_blocks
                                 : &tally->unkept_blocks);
    return filled && pays && can_hold && fits;
}

/* Without the lock. Whatever the program set on the block ends here, or it is not kept. */
static bool make_idle(struct block *block, size_t unmarked_room)
{
    char *first = align_down(block->start, page_size());
    const struct span all =
        policy.glibc ? (struct span){first, (size_t)(block->start + block->capacity - first)}
                     : pages_within(block->start, block->capacity, page_size());
    if (!kernel.reset(all.start, all.bytes))
        return false;
    block->added = block->firm = block->resident;
    /* Whole huge pages are marked for next to nothing, and a part of one only by splitting it. */
    const size_t huge = policy.huge_page;
    const bool by_huge_pages = huge && block->capacity / 4 >= huge && unmarked_room / 2 >= huge;
    if (block->resident <= (by_huge_pages ? unmarked_room / 2 : unmarked_room))
        return true;
    /* Where marks are not safe, the next clearing has to write every page, and so end them. */
    const size_t marked =
        pages_mark(pages_within(block->start, policy.marks_in_use ? block->capacity : block->whole,
                                by_huge_pages ? huge : page_size()));
    block->marked = marked;
    block->firm = smaller(block->resident, block->capacity - marked);
    return block->firm <= larger(unmarked_room, 2 * page_size());
}

void reuse_keep(struct block *entry)
{
    struct block block;
    table_take(entry, &block);
    bool keeps = is_worth_keeping(&block);
    budget_note_free();
    /* From here on the whole of it is added, if it stays. */
    block.kept = true;
    block.added = keeps ? block.resident : block.added;
    table_hold(&block);
    const size_t unmarked_room = budget_unmarked_room();
    table_unlock();
    keeps = keeps && make_idle(&block, unmarked_room);
    if (keeps && !policy.glibc)
        heap_is_changed = true;
    if (!keeps && block.reuses && !policy.glibc && !block.altered)
        pages_drop(block.start, block.capacity);
    if (!keeps)
        next.free(block.start);
    if (!table_lock())
        return;
    block.since_ns = kernel.now_ns();
    table_forget(&block);
    const bool kept = keeps && table_put(&block);
    if (!kept || budget_make_room(0, GROWTH_SMALL))
        table_unlock();
    if (keeps && !kept)
        next.free(block.start);
}
