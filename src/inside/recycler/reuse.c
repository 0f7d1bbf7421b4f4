#include "inside/recycler/budget.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/kinds.h"
#include "inside/recycler/pages.h"
#include "inside/recycler/policy.h"
#include "inside/recycler/supply.h"
#include "inside/runtime/next.h"
#include "inside/runtime/segment.h"

/*
 * Advice for huge pages cannot be taken off, so such a block goes only to the caller that gave it.
 * On several nodes, a block of the same size is likely to be divided among threads as it was
 * before.
 */
static bool can_serve(const struct block *entry, const struct request *request)
{
    const struct request *last = &entry->request;
    const bool can_move = (size_t)1 << request->alignment_log <= page_size();
    return last->alignment_log == request->alignment_log && last->node == request->node &&
           (!entry->advised || last->caller == request->caller) &&
           (policy_spans_nodes() ? last->size == request->size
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

/* A kept block has a mapping to itself, so this only moves pages. */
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
    block_move(block, moved, next.usable_size(moved));
    return true;
}

/* Leaves the block with the pages of `span` and no others. */
static void drop_outside(struct block *block, struct span span)
{
    char *end = span.start + span.bytes;
    pages_drop(block->start, (size_t)(span.start - block->start));
    pages_drop(end, (size_t)(block->start + block->capacity - end));
    block->resident = smaller(block->resident, span.bytes);
    block->whole = 0;
}

/*
 * The program may leave the block empty, and then grow. So no more of it may be firm than the room
 * that `firm` comes with. The rest is in huge pages, or marked, so that it can be taken back. Where
 * the kernel allows neither, that rest is dropped, and has to be faulted in again.
 */
void reuse_lend(struct block *block, struct span huge, size_t dirty)
{
    const size_t room = block->firm;
    /* Only zeros can be had back from a huge page, and a mark on a part of one splits it. */
    const bool stays_dirty =
        !policy.clears && !block->request.zeroed && dirty &&
        (!block->marked || policy.marks_in_use) &&
        (block->resident <= room || (!(block->in_heap && huge.bytes) && pages_can_page_out()));
    const size_t recoverable =
        huge.bytes && !stays_dirty && pages_split_frees_zeros() ? huge.bytes : 0;
    const bool fits = less(block->resident, recoverable) <= room;
    const bool marks_all = !fits && pages_can_page_out();
    if (!fits && !marks_all)
        drop_outside(block, recoverable
                                ? huge
                                : (struct span){block->start, smaller(room, block->capacity)});
    const size_t whole = smaller(block->whole, dirty);
    if (stays_dirty) {
        pages_clear_samples(block);
    } else {
        pages_overwrite(block->start, whole);
        pages_clear(block->start + whole, dirty - whole);
    }
    /* Huge pages are marked too, so that the kernel can have them even if no call is made. */
    if (marks_all || !block->in_heap)
        block->marked =
            pages_mark(marks_all ? pages_within(block->start, block->capacity, page_size()) : huge);
    block->huge |= huge.bytes != 0;
    block->added = block->resident;
    block->firm = marks_all ? 0 : less(block->resident, recoverable);
    if (table_lock()) {
        table_put(block);
        table_unlock();
    }
}

char *reuse_hand_out(struct block *entry, const struct request *request, char *unused)
{
    struct block block;
    table_take(entry, &block);
    block.kept = false;
    block.firm = budget_firm_room(block.added);
    table_hold(&block);
    const size_t huge_page =
        request->size / 2 >= policy.huge_page ? pages_huge_size(budget_headroom()) : 0;
    table_unlock();
    next.free(unused);
    if (table_lock() && budget_make_room(less(request->size, block.resident), GROWTH_BLOCK))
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
    struct span huge = pages_within(block.start, block.whole, huge_page);
    const bool wants_huge = block.reuses >= REUSES_BEFORE_HUGE || block.resident > block.firm;
    huge.bytes = block.huge || (wants_huge && pages_come_quickly()) ? huge.bytes : 0;
    huge = pages_make_huge(huge, OF_KEPT_BLOCK);
    reuse_lend(&block, huge, block.capacity);
    if (tally) {
        tally->recycled_blocks++;
        tally->recycled_bytes += request->size;
    }
    return block.start;
}

/* They are resident at once, so as many are made as there is room for, and no more. */
void reuse_hand_out_new(struct block *block)
{
    const size_t size = block->sampled = block->request.size;
    block->since_ns = kernel.now_ns();
    struct span huge = {0};
    if (size / 2 >= policy.huge_page && pages_huge_size(budget_headroom()) &&
        pages_come_quickly() && kind_expects_filling(block)) {
        const size_t room = smaller(size, budget_room_beside(size));
        block->firm = pages_split_frees_zeros() ? 0 : budget_firm_room(room);
        huge = pages_within(block->start, pages_split_frees_zeros() ? room : block->firm,
                            policy.huge_page);
    }
    block->resident = block->added = huge.bytes;
    block->firm = smaller(block->firm, huge.bytes);
    if (huge.bytes)
        table_hold(block);
    else if (table_has_room())
        table_put(block);
    table_unlock();
    if (!huge.bytes)
        return;
    huge = pages_make_huge(huge, OF_NEW_BLOCK);
    block->resident = huge.bytes;
    block->cleared = huge.bytes != 0;
    reuse_lend(block, huge, 0);
    if (tally)
        tally->huge_bytes += huge.bytes;
}

/* With the lock. It also draws the evidence from a block that is not to be kept. */
static bool is_worth_keeping(struct block *block, bool pays)
{
    if (!(block->cleared && block->whole >= block->request.size) && !pages_count(block))
        return false;
    const bool filled = kind_note_freed(block);
    const bool fits = budget_has_space(block->capacity);
    if (tally && !block->reuses && pays)
        ++*(!filled ? &tally->sparse_blocks : fits ? &tally->kept_blocks : &tally->unkept_blocks);
    return filled && pays && fits && !block->altered;
}

/* Without the lock. Whatever the program set on the block ends here, or it is not kept. */
static bool make_idle(struct block *block, size_t unmarked_room)
{
    char *first = align_down(block->start, page_size());
    if (!kernel.reset(first, (size_t)(block->start + block->capacity - first)))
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

void reuse_keep(struct block *entry, bool pays)
{
    struct block block;
    table_take(entry, &block);
    bool keeps = is_worth_keeping(&block, pays);
    budget_note_free();
    /* From here on the whole of it is added, if it stays. */
    block.kept = true;
    block.added = keeps ? block.resident : block.added;
    table_hold(&block);
    const size_t unmarked_room = budget_unmarked_room();
    table_unlock();
    keeps = keeps && make_idle(&block, unmarked_room);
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
