#include "inside/recycler/recycler.h"

#include "inside/recycler/kernel.h"
#include "inside/recycler/kinds.h"
#include "inside/recycler/policy.h"
#include "inside/recycler/supply.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* No machine has more, and sums of a few such sizes cannot overflow. */
#define SIZE_MOST ((size_t)1 << 55)

static _Atomic enum state { PASSING_THROUGH, AWAITING_A_BLOCK, ACTING } state;

/* A signal handler, or a library that watches glibc's system calls, can call from within. */
static THREAD_LOCAL struct {
    unsigned depth;
    bool forking;
} self;

/* Returns errno, for leave(). */
static int enter(void)
{
    self.depth++;
    return errno;
}

static void leave(int saved_errno)
{
    errno = saved_errno;
    self.depth--;
}

static bool may_act(void)
{
    return state == ACTING && self.depth == 1;
}

/* Other threads pass through while the first reads the machine. */
static bool begins_to_act(void)
{
    enum state found = AWAITING_A_BLOCK;
    if (state == found && self.depth == 1 &&
        atomic_compare_exchange_strong(&state, &found, PASSING_THROUGH)) {
        if (policy_complete())
            state = ACTING;
        else
            heaps_leave();
    }
    return may_act();
}

/* Runs one of the budget's steps, which may lose the lock. */
#define UNDER_LOCK(step)                                                                           \
    do {                                                                                           \
        const int saved_errno = enter();                                                           \
        if (may_act() && table_lock() && (step))                                                   \
            table_unlock();                                                                        \
        leave(saved_errno);                                                                        \
    } while (0)

static void before_fork(void)
{
    const int saved_errno = enter();
    self.forking = may_act() && table_lock() && budget_drain(0);
    if (self.forking) {
        table_note_sharing();
        heaps_forget_huge();
    }
    errno = saved_errno;
}

static void in_parent(void)
{
    if (self.forking)
        table_unlock();
    self.forking = false;
    self.depth--;
}

static void in_child(void)
{
    heaps_unlock();
    if (self.forking)
        table_drop_held();
    else if (state == ACTING)
        state = PASSING_THROUGH;
    in_parent();
}

void recycler_start(enum allocator_origin origin)
{
    if (!policy_start(origin) || pthread_atfork(before_fork, in_parent, in_child) != 0)
        return;
    heaps_are_followed = policy.glibc && glibc_start() && glibc.is_steered;
    heap_meet_thread();
    state = AWAITING_A_BLOCK;
}

bool recycler_begin(void)
{
    const int saved_errno = enter();
    const bool acting = begins_to_act();
    leave(saved_errno);
    return acting;
}

void recycler_stop(void)
{
    UNDER_LOCK(budget_release_all() && budget_drain(0));
    state = PASSING_THROUGH;
    heaps_leave();
}

bool recycler_release_all(void)
{
    const bool has_any = totals.kept_space || totals.ground || glibc.more_pad;
    glibc.more_pad = 0;
    if (has_any)
        UNDER_LOCK(budget_release_all());
    return has_any;
}

void recycler_make_way(void)
{
    if (totals.added || totals.ground)
        UNDER_LOCK(budget_drain(smaller(budget_margin(), policy.firm_bytes_most)));
}

void recycler_note_growth(size_t bytes, enum growth_kind growth)
{
    if (growth == GROWTH_SMALL) {
        const int saved_errno = enter();
        heap_meet_thread();
        /* A heap can be trimmed again and again with no large block, and no run. */
        if (bytes && begins_to_act() && !glibc.more_trim && heaps_are_followed)
            budget_steer();
        leave(saved_errno);
    }
    if (bytes && (totals.added || totals.kept_space || totals.ground || growth == GROWTH_MAPPING))
        UNDER_LOCK(budget_make_room(bytes, growth));
}

static bool mark_entries(const void *start, size_t bytes, enum setting setting)
{
    for (struct block *entry; bytes && (entry = table_find(start, bytes));
         bytes = less((uintptr_t)entry->start, (uintptr_t)start))
        *(setting == SETS_HUGE_PAGES ? &entry->advised : &entry->altered) = true;
    return true;
}

void recycler_note_setting(const void *start, size_t bytes, enum setting setting)
{
    UNDER_LOCK(mark_entries(start, bytes, setting));
    if (setting == SETS_HUGE_PAGES || self.depth || !heap_holds(start, bytes))
        return;
    /* Only a real trim would end it. */
    const int saved_errno = enter();
    if (setting == DROPS_PAGES)
        heaps_forget_huge();
    else
        heaps_leave();
    leave(saved_errno);
}

void recycler_note_thread(void)
{
    policy.nodes_read_ns = 0;
}

static struct request request_of(size_t size, size_t alignment, const void *caller)
{
    return (struct request){.size = size,
                            .caller = (uintptr_t)caller,
                            .size_log = (uint8_t)(63 - __builtin_clzl(size | 1)),
                            .alignment_log = alignment ? (uint8_t)__builtin_ctzl(alignment) : 0,
                            .node = may_act() && policy_spans_nodes() ? (uint8_t)kernel.node() : 0};
}

static char *allocate(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    heap_meet_thread();
    const bool acting = begins_to_act();
    struct request request = request_of(size, alignment, caller);
    request.zeroed = zeroed;
    return size < SIZE_MOST ? supply_large(&request, acting) : NULL;
}

void *recycler_allocate(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    const int saved_errno = enter();
    char *start = allocate(size, alignment, zeroed, caller);
    leave(start ? saved_errno : ENOMEM);
    return start;
}

void recycler_note_small(void *start, size_t kept, size_t alignment)
{
    struct carving carving = heap_carve(start, kept, spare_for_alignment(alignment));
    /* It then has no page but those of its own header and the next. */
    if (stride_of(start) <= 4096)
        memset(carving.fresh.start, 0, carving.dirty);
    else
        pages_zero(carving.fresh.start, carving.dirty);
    if (!carving.run.bytes)
        return;
    const int saved_errno = enter();
    if (begins_to_act())
        supply_run(&carving);
    leave(saved_errno);
}

void recycler_note_mapped(void *start, size_t bytes, const void *caller)
{
    const int saved_errno = enter();
    const bool acting = begins_to_act();
    struct block block = {.start = start,
                          .capacity = bytes,
                          .request = request_of(bytes, 0, caller),
                          .is_mapping = true};
    if (acting && table_lock()) {
        if (kind_service(&block.request) != SERVE_UNSEEN)
            reuse_hand_out_new(&block);
        else
            table_unlock();
    }
    leave(saved_errno);
}

/* With the lock, for memory that is not kept: learns from its entry, and ends those that it has. */
static bool note_ending(const char *last, struct span span)
{
    struct block *entry = table_find(last, 1);
    if (entry && entry->start + entry->capacity == last + 1 && !entry->is_freed) {
        if (kind_is_due_a_look(entry) && (entry->cleared || pages_count(entry)))
            kind_note_freed(entry);
        entry->is_freed = true;
    }
    budget_note_free();
    while (span.bytes && (entry = table_find(span.start, span.bytes)))
        table_remove(entry);
    return true;
}

void recycler_note_unmapping(void *start, size_t bytes)
{
    const struct span span = {start, bytes};
    if (table_may_hold(span.start + bytes))
        UNDER_LOCK(note_ending(span.start + bytes - 1, span));
}

/* With the lock. NULL if the entry is for an earlier block at that address, or there is none. */
static struct block *entry_at(char *start)
{
    struct block *entry = table_find(start, 1);
    if (!entry || entry->start != start)
        return NULL;
    if (!entry->kept && entry->capacity == next.usable_size(start))
        return entry;
    table_remove(entry);
    return NULL;
}

static void free_mapped(char *start)
{
    const bool locked =
        may_act() && table_may_hold(start + next.usable_size(start)) && table_lock();
    struct block *entry = locked ? entry_at(start) : NULL;
    /* A recycled block can be larger than the plain run's. */
    const size_t bytes =
        entry && entry->reuses ? glibc_mapped_bytes(&entry->request) : stride_of(start);
    /* One that is larger than all before it may be followed by a larger one still. */
    const bool is_largest = glibc_note_unmapped(bytes) && glibc.is_steered;
    if (entry) {
        reuse_keep(entry, bytes > ALWAYS_MAPPED_BYTES || entry->recurs || is_largest);
        return;
    }
    if (locked)
        table_unlock();
    next.free(start);
}

static void release(char *start)
{
    if (header_of(start) & IS_MAPPED) {
        free_mapped(start);
        return;
    }
    const char *end = start + stride_of(start) - sizeof(size_t);
    const struct span joined = heaps_are_followed ? heap_note_free(start, 0) : (struct span){0};
    if ((joined.bytes >= LARGE_BYTES || table_may_hold(end)) && may_act() && table_lock()) {
        note_ending(end - 1, joined);
        heap_recount(heap_of(start));
        table_unlock();
    }
    next.free(start);
}

void recycler_free(void *start)
{
    const int saved_errno = enter();
    release(start);
    leave(saved_errno);
}

/* glibc moves its pages, and adds new ones. A recycled block's spare room is cleared already. */
static char *resize_mapped(char *start, const struct request *request)
{
    const size_t size = request->size;
    const size_t capacity = next.usable_size(start);
    if (size <= capacity && capacity - size < page_size())
        return start;
    if (!may_act() || !table_lock())
        return next.realloc(start, size);
    struct block *entry = entry_at(start);
    struct block block = {.request = *request, .sampled = size};
    if (entry)
        table_take(entry, &block);
    const size_t before = entry ? block.request.size : capacity;
    if (size / LARGE_BYTES <= before / LARGE_BYTES ||
        budget_make_room(larger(size - before, LARGE_BYTES), GROWTH_BLOCK))
        table_unlock();
    const bool has_room = block.reuses && size >= before && size <= capacity;
    char *moved = has_room ? start : next.realloc(start, size);
    if (!table_lock())
        return moved;
    if (moved) {
        block.request.alignment_log = moved == start ? block.request.alignment_log : 0;
        block.request.size = size;
        block.sampled = smaller(block.sampled, size);
        block_move(&block, moved, next.usable_size(moved));
    }
    const bool is_large = moved && size >= LARGE_BYTES && header_of(moved) & IS_MAPPED;
    if (entry ? is_large || !moved : is_large && table_has_room())
        table_put(&block);
    table_forget(&block);
    table_unlock();
    return moved;
}

/* glibc would grow it into a top that the plain run does not have, where that maps it. */
static bool would_be_mapped(char *start, size_t size)
{
    return size + HEADER_BYTES > glibc.map_threshold &&
           (stride_of(start) < glibc.map_threshold / 2 || heap_outgrows(start, size));
}

static char *resize_in_heap(char *start, const struct request *request)
{
    const size_t before = next.usable_size(start);
    const bool grows = request->size > before;
    if (grows && heaps_are_followed && would_be_mapped(start, request->size)) {
        char *moved = supply_large(request, may_act());
        if (moved) {
            memcpy(moved, start, before);
            release(start);
        }
        return moved;
    }
    char *moved = next.realloc(start, request->size);
    if (!moved || !heaps_are_followed || header_of(moved) & IS_MAPPED)
        return moved;
    if (grows)
        supply_ground(moved, before, request, may_act());
    else if (next.usable_size(moved) < before)
        heap_note_free(moved, before - next.usable_size(moved));
    return moved;
}

void *recycler_resize(void *start, size_t size, const void *caller)
{
    const int saved_errno = enter();
    if (size >= LARGE_BYTES)
        begins_to_act();
    const struct request request = request_of(size, 0, caller);
    char *moved = size >= SIZE_MOST              ? NULL
                  : header_of(start) & IS_MAPPED ? resize_mapped(start, &request)
                                                 : resize_in_heap(start, &request);
    leave(moved ? saved_errno : ENOMEM);
    return moved;
}
