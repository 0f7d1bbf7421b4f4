#include "inside/recycler/supply.h"

#include "inside/recycler/budget.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/kinds.h"
#include "inside/recycler/policy.h"
#include "inside/runtime/next.h"
#include "inside/runtime/segment.h"

#include <string.h>

/* That the plain run would have had new, less those that were cleared for doubt. */
static _Atomic size_t new_bytes;

static void note_new(size_t bytes)
{
    if (bytes && new_bytes < NEW_BYTES_MOST)
        new_bytes += smaller(bytes, NEW_BYTES_MOST);
}

/* A sparse kind is not worth a look each time, while all that is added fits the margin. */
static bool make_room(enum service service, size_t bytes)
{
    return budget_make_room(service == SERVE_UNSEEN && !budget_is_spent() ? 0 : bytes,
                            GROWTH_MAPPED);
}

static struct span common(struct span first, struct span second)
{
    char *start = first.start > second.start ? first.start : second.start;
    const uintptr_t end =
        smaller((uintptr_t)first.start + first.bytes, (uintptr_t)second.start + second.bytes);
    return end > (uintptr_t)start ? (struct span){start, end - (uintptr_t)start}
                                  : (struct span){first.start, 0};
}

/* The huge pages that some ground still needs. The last may reach on into the top. */
static struct span huge_pages_for(const struct carving *carving, struct span ground)
{
    const size_t unit = pages_huge_size(budget_headroom());
    if (!unit)
        return (struct span){0};
    char *end = carving->huge.start + carving->huge.bytes;
    const bool joins = carving->huge.bytes && end >= align_down(ground.start, unit) &&
                       carving->huge.start <= align_up(ground.start, unit);
    char *from = joins ? end : align_up(ground.start, unit);
    return (struct span){
        from, less((uintptr_t)align_up(ground.start + ground.bytes, unit), (uintptr_t)from)};
}

/* Ground has to be there before it can have huge pages, so the main heap grows in larger steps. */
static void lengthen_steps(const struct carving *carving)
{
    const size_t to_whole_page = policy.huge_page ? -(uintptr_t)carving->end % policy.huge_page : 0;
    const size_t pad = HUGE_PAD_BYTES + to_whole_page % HUGE_PAD_BYTES - GLIBC_PAD_BYTES;
    if (carving->is_main && pad != glibc.more_pad && !budget_has_address_limit()) {
        glibc.more_pad = pad;
        glibc_apply();
    }
}

/* Without the lock. */
static void make_huge(struct carving *carving, struct span span, size_t room)
{
    const size_t unit = policy.huge_page;
    lengthen_steps(carving);
    const size_t there = less((uintptr_t)carving->end, (uintptr_t)span.start);
    span = pages_within(span.start, smaller(span.bytes, smaller(there, room)), unit);
    span = pages_make_huge(span, OF_HEAP);
    if (!span.bytes)
        return;
    carving->huge = heap_note_huge(carving->heap, span);
    if (tally)
        tally->huge_bytes += span.bytes;
}

void supply_run(struct carving *carving)
{
    const struct span run = carving->run;
    struct block block = {.start = run.start,
                          .capacity = run.bytes,
                          .request.size = run.bytes,
                          .sampled = run.bytes,
                          .since_ns = kernel.now_ns(),
                          .in_heap = true,
                          .huge = common(run, carving->huge).bytes == run.bytes};
    if (!table_lock())
        return;
    heap_recount(carving->heap);
    const double share = carving->is_dense ? 1 : pages_written_share(&block);
    block.resident = block.added = carving->had ? (size_t)((1 - share) * (double)run.bytes) : 0;
    const size_t firm = block.huge && pages_split_frees_zeros() ? 0 : block.added;
    block.firm = budget_firm_room(firm);
    if (block.added && table_has_room())
        table_put(&block);
    if (!budget_make_room(carving->dirty ? 0 : RUN_BYTES, GROWTH_SMALL))
        return;
    const struct span huge =
        huge_pages_for(carving, (struct span){run.start + run.bytes, RUN_BYTES + LARGE_BYTES});
    const size_t room = huge.bytes && share >= FILLED_SHARE_WHOLE ? budget_room_beside(0) : 0;
    table_unlock();
    if (block.firm < firm)
        heaps_trim(true);
    else if (room && pages_come_quickly())
        make_huge(carving, huge, room);
    if (tally && carving->dirty)
        tally->small_bytes += run.bytes;
}

/* False if the lock was lost, and nothing has been cleared. */
static bool lend_ground(struct carving *carving, const struct request *request)
{
    const struct span fresh = carving->fresh;
    struct block block = {.start = fresh.start,
                          .capacity = fresh.bytes,
                          .request = *request,
                          .resident = pages_resident(fresh.start, carving->had),
                          .sampled = fresh.bytes,
                          .since_ns = kernel.now_ns(),
                          .in_heap = true};
    block.request.size = fresh.bytes;
    const bool is_whole = block.resident + 2 * page_size() >= carving->had;
    const struct span was_huge = common(fresh, carving->huge);
    if (!is_whole &&
        pages_resident(was_huge.start, was_huge.bytes) + 2 * page_size() < was_huge.bytes)
        carving->huge = heap_note_huge(carving->heap, (struct span){fresh.start, 0});
    block.whole = is_whole ? carving->had : 0;
    block.added = block.resident = larger(block.resident, block.whole);
    if (!table_lock())
        return false;
    const enum service service = table_has_room() ? kind_service(request) : SERVE_UNSEEN;
    heap_recount(carving->heap);
    table_hold(&block);
    const size_t missing = fresh.bytes - block.resident;
    if (!make_room(service, missing))
        return false;
    if (service != SERVE_RESIDENT) {
        block.added = block.resident = block.whole = 0;
        table_forget(&block);
        if (service == SERVE_FRESH)
            table_put(&block);
        table_unlock();
        if (common(fresh, carving->huge).bytes)
            heap_note_huge(carving->heap, (struct span){fresh.start, 0});
        pages_drop(fresh.start, carving->had);
        /* The calls that this saves pay for looking at a sparse kind. */
        if (!glibc.more_pad && carving->had < fresh.bytes)
            lengthen_steps(carving);
        return true;
    }
    /* A huge page comes faster before glibc has written the next block's header in it. */
    const size_t ahead = fresh.bytes < RUN_BYTES ? fresh.bytes : 0;
    const struct span wanted =
        huge_pages_for(carving, (struct span){fresh.start, fresh.bytes + ahead});
    const bool is_reused = is_whole && carving->dirty >= fresh.bytes - fresh.bytes / 8;
    const bool bets =
        wanted.bytes && pages_come_quickly() && (is_reused || kind_expects_filling(&block));
    const size_t room = bets ? block.resident + budget_room_beside(missing) : 0;
    /* Huge pages need no room, since their zeros can be taken back. */
    const size_t covered =
        common(fresh, carving->huge).bytes + (bets ? common(fresh, wanted).bytes : 0);
    const bool splits = covered && policy.clears && pages_split_frees_zeros();
    block.firm = budget_firm_room(splits ? less(block.resident, covered)
                                  : bets ? fresh.bytes
                                         : block.resident);
    block.added = bets ? smaller(fresh.bytes, room) : block.added;
    table_hold(&block);
    table_unlock();
    if (bets)
        make_huge(carving, wanted, room);
    const struct span huge = common(fresh, carving->huge);
    block.resident = smaller(
        fresh.bytes,
        block.resident + common(huge, (struct span){fresh.start + block.whole, fresh.bytes}).bytes);
    block.cleared = block.resident >= fresh.bytes / 8;
    reuse_lend(&block, huge, carving->dirty);
    if (tally && carving->dirty >= LARGE_BYTES && block.cleared) {
        tally->recycled_blocks++;
        tally->recycled_bytes += carving->dirty;
    }
    return true;
}

/*
 * The least difference, even a preloaded library, moves the holes of a heap that is used at random.
 * So a block that glibc reuses is cleared too, until it has come several times at the same place,
 * for as long as that costs no more than the new pages of the plain run have.
 */
static void clear_if_in_doubt(char *start, size_t bytes, bool acting)
{
    static _Atomic uint32_t places[1 << 12];
    const uint64_t hash = mix((uintptr_t)start, bytes);
    _Atomic uint32_t *place = &places[hash >> 52];
    const uint32_t tag = (uint32_t)hash << 8;
    const uint32_t visits = (*place & ~0xffU) == tag ? *place - tag : 0;
    if (visits == VISITS_CLEARED || !policy.clears)
        return;
    *place = tag + visits + 1;
    if (new_bytes < bytes)
        return;
    new_bytes = less(new_bytes, bytes);
    (acting ? pages_clear : pages_zero)(start, bytes);
}

void supply_ground(char *start, size_t kept, const struct request *request, bool acting)
{
    struct carving carving = heap_carve(start, kept, spare_for(request));
    const size_t reused =
        less(smaller(stride_of(start) - sizeof kept, (size_t)(carving.fresh.start - start)), kept);
    acting &= carving.heap != NULL;
    note_new(carving.fresh.bytes);
    if (request->zeroed) {
        memset(start, 0, reused);
        /* Its zeros must not depend on our having seen every call. */
        (acting ? pages_clear : pages_zero)(carving.fresh.start + carving.dirty,
                                            carving.fresh.bytes - carving.dirty);
    } else if (reused && request->size >= LARGE_BYTES) {
        clear_if_in_doubt(start + kept, reused, acting);
    }
    if (acting && carving.run.bytes)
        supply_run(&carving);
    const bool is_large = carving.fresh.bytes >= LARGE_BYTES;
    if (!acting || !is_large || !lend_ground(&carving, request))
        pages_zero(carving.fresh.start, carving.dirty);
    /* A hole may have no pages either, which matters when more is kept than the margin. */
    if (acting && !is_large && request->size >= LOOK_BYTES && budget_is_spent() && table_lock() &&
        budget_make_room(less(request->size, pages_resident(start, request->size)), GROWTH_SMALL))
        table_unlock();
}

/*
 * Whether a block at the top of a heap is to be mapped instead: as in the plain run, or so that it
 * can be kept, since glibc unmaps a thread's further heaps as soon as they are empty.
 */
static bool is_misplaced(char *start, const struct request *request)
{
    const size_t needed = request->size + spare_for(request);
    return !(header_of(start) & IS_MAPPED) &&
           ((needed + HEADER_BYTES > glibc.map_threshold && heap_outgrows(start, needed)) ||
            heap_comes_and_goes_with(start, spare_for(request)));
}

/*
 * memalign() looks for a hole with room to spare, so a freed block cannot serve its like (glibc's
 * bug 14581). Blocks whose strides are multiples of the alignment leave aligned holes for malloc().
 */
static char *allocate(const struct request *request)
{
    const size_t alignment = (size_t)1 << request->alignment_log;
    if (!spare_for(request) || alignment > page_size() || !heap_wastes_holes())
        return glibc_allocate(request->size, request->alignment_log);
    const size_t size = ((request->size + sizeof size + alignment - 1) & -alignment) - sizeof size;
    char *start = next.malloc(size);
    if ((uintptr_t)start % alignment == 0)
        return start;
    heap_put_back(start, 0);
    return glibc_allocate(size, request->alignment_log);
}

/* A kept block takes the place of the new one, if any suits. */
static char *supply_mapped(char *start, const struct request *request, bool acting)
{
    note_new(request->size);
    if (!acting || !table_lock())
        return start;
    const enum service service = kind_service(request);
    struct block *entry = service == SERVE_RESIDENT ? reuse_choose(request) : NULL;
    if (entry) {
        start = reuse_hand_out(entry, request, start);
        return start ? start : glibc_map(request, 0);
    }
    if (!make_room(service, request->size))
        return start;
    struct block block = {.start = start,
                          .capacity = next.usable_size(start),
                          .request = *request,
                          .recurs = request->size + spare_for(request) < glibc.map_threshold};
    if (service == SERVE_UNSEEN)
        table_unlock();
    else
        reuse_hand_out_new(&block);
    return start;
}

char *supply_large(const struct request *request, bool acting)
{
    const bool follows = heaps_are_followed;
    /* glibc's calloc() would write every page of a top that is larger than in the plain run. */
    char *start = request->zeroed && !follows ? next.calloc(1, request->size) : allocate(request);
    const size_t spare = spare_for(request);
    if (start && follows && is_misplaced(start, request)) {
        start = glibc_map(request, heap_put_back(start, spare));
        /* It has made as many mappings as it may, or there is no room for one. */
        if (!start) {
            heaps_leave();
            start = allocate(request);
        }
    } else if (start && follows && header_of(start) & IS_MAPPED &&
               heap_would_fit(request->size + spare)) {
        next.free(start);
        start = glibc_carve(request->size, request->alignment_log);
    }
    if (start && header_of(start) & IS_MAPPED)
        return supply_mapped(start, request, acting);
    if (start && follows)
        supply_ground(start, 0, request, acting);
    else if (start && !request->zeroed)
        clear_if_in_doubt(start, request->size, acting);
    return start;
}
