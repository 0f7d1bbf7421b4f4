#include "inside/recycler/recycler.h"

#include "inside/recycler/kernel.h"
#include "inside/recycler/policy.h"
#include "inside/recycler/supply.h"
#include "sys/bare/region.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* No machine has more, and sums of a few such sizes cannot overflow. */
#define SIZE_MOST ((size_t)1 << 55)

static _Atomic enum state { PASSING_THROUGH, AWAITING_A_BLOCK, ACTING } state;

static _Thread_local struct {
    /* An allocator's functions may call one another through us, and a signal handler may. */
    bool inside;
    bool forking;
    int saved_errno;
} self __attribute__((tls_model("initial-exec")));

/* Returns with the lock, or false. */
static bool enter(void)
{
    if (state != ACTING || self.inside)
        return false;
    self.inside = true;
    self.saved_errno = errno;
    return self.inside = table_lock();
}

/* `locked` is false if the lock has been let go of already. */
static void leave(bool locked)
{
    if (locked)
        table_unlock();
    errno = self.saved_errno;
    self.inside = false;
}

/* A signal handler can fork in the middle of a small malloc, so no allocator is called here. */
static void before_fork(void)
{
    if (!enter())
        return;
    self.forking = budget_drain(0);
    if (self.forking)
        table_note_sharing();
    else
        leave(false);
}

static void in_parent(void)
{
    if (self.forking)
        leave(true);
    self.forking = false;
}

static void in_child(void)
{
    if (self.forking)
        table_drop_held();
    else if (state == ACTING)
        state = PASSING_THROUGH;
    in_parent();
}

void recycler_start(enum allocator_origin origin)
{
    if (policy_start(origin) && pthread_atfork(before_fork, in_parent, in_child) == 0)
        state = AWAITING_A_BLOCK;
}

bool recycler_is_calling(void)
{
    return self.inside;
}

void recycler_stop(void)
{
    if (enter())
        leave(budget_release_all() && budget_drain(0));
    state = PASSING_THROUGH;
}

bool recycler_release_all(void)
{
    if (!totals.kept_space || !enter())
        return false;
    leave(budget_release_all());
    return true;
}

void recycler_make_way(void)
{
    if (totals.added && enter())
        leave(budget_drain(smaller(budget_margin(), policy.firm_bytes_most)));
}

void recycler_note_growth(size_t bytes, enum growth growth)
{
    if ((totals.added || totals.kept_space) && enter())
        leave(budget_make_room(bytes, growth));
}

void recycler_note_setting(const void *start, size_t bytes, bool huge_pages)
{
    if (!enter())
        return;
    for (struct block *entry; bytes && (entry = table_find(start, bytes));
         bytes = less((uintptr_t)entry->start, (uintptr_t)start))
        *(huge_pages ? &entry->advised : &entry->altered) = true;
    leave(true);
}

/* Other threads pass through while the first reads the machine. */
static void begin_acting(void)
{
    enum state found = AWAITING_A_BLOCK;
    if (state != found || !atomic_compare_exchange_strong(&state, &found, PASSING_THROUGH))
        return;
    const int saved_errno = errno;
    state = policy_complete() ? ACTING : PASSING_THROUGH;
    errno = saved_errno;
}

static struct request request_of(size_t size, const void *caller)
{
    begin_acting();
    const bool asks_node = state == ACTING && policy.several_nodes;
    return (struct request){.size = size,
                            .caller = (uintptr_t)caller,
                            .size_log = (uint8_t)(63 - __builtin_clzl(size | 1)),
                            .node = asks_node ? (uint8_t)kernel.node() : 0};
}

/* With the lock, which it lets go of. */
static char *allocate(const struct request *request)
{
    const enum service service = kind_service(request);
    struct block *entry =
        service == SERVE_RESIDENT && (heap_is_changed || is_always_mapped(request->size))
            ? reuse_choose(request)
            : NULL;
    if (entry && !heap_is_changed) {
        table_unlock();
        const bool uses_heap = supply_would_use_heap(request);
        if (!table_lock())
            return NULL;
        entry = uses_heap ? NULL : reuse_choose(request);
    }
    if (entry)
        return reuse_hand_out(entry, request);
    if ((service != SERVE_UNSEEN || totals.added || totals.kept_space) &&
        !budget_make_room(request->size, GROWTH_BLOCK))
        return NULL;
    table_unlock();
    return supply_new(request, service);
}

static char *allocate_unaided(const struct request *request)
{
    self.inside = true;
    char *start = supply_unaided(request);
    self.inside = false;
    return start;
}

void *recycler_allocate(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    struct request request = request_of(size, caller);
    request.alignment_log = alignment ? (uint8_t)__builtin_ctzl(alignment) : 0;
    request.zeroed = zeroed;
    if (self.inside)
        return supply_plain(&request);
    char *start = NULL;
    if (supply_passes_over(&request)) {
        recycler_note_growth(size, GROWTH_SMALL);
    } else if (size < SIZE_MOST && enter()) {
        start = allocate(&request);
        leave(false);
    }
    if (start)
        return start;
    const int saved_errno = errno;
    if ((start = allocate_unaided(&request)) || !recycler_release_all())
        return start;
    errno = saved_errno;
    return allocate_unaided(&request);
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

void recycler_free(void *start)
{
    struct block *entry = NULL;
    if (enter()) {
        entry = entry_at(start);
        if (entry)
            reuse_keep(entry);
        leave(!entry);
    }
    if (!entry)
        next.free(start);
}

/* With the lock. For a held block that now has another size, and perhaps another place. */
static void follow_resized(struct block *block, char *start, size_t size)
{
    if (start != block->start)
        block->request.alignment_log = 0;
    block->start = start;
    block->capacity = next.usable_size(start);
    block->request.size = size;
    block->sampled = smaller(block->sampled, size);
    block->resident = smaller(block->resident, block->capacity);
    block->whole = smaller(block->whole, block->capacity);
    block->added = smaller(block->added, block->capacity);
    block->firm = smaller(block->firm, block->capacity);
    table_put(block);
}

/* With the lock, which it lets go of. */
static char *resize(void *start, size_t size, const void *caller)
{
    struct block *entry = entry_at(start);
    struct block block = {.request = request_of(next.usable_size(start), caller), .sampled = size};
    if (entry)
        table_take(entry, &block);
    const size_t before = block.request.size;
    if (size / LARGE_BYTES > before / LARGE_BYTES &&
        !budget_make_room(larger(size - before, LARGE_BYTES), GROWTH_BLOCK))
        return NULL;
    const bool has_room =
        block.reuses && !policy.exact_sizes && size >= before && size <= block.capacity;
    table_unlock();
    char *moved = has_room ? start : supply_resize(start, size, true);
    const bool is_large = moved && size >= LARGE_BYTES;
    if ((!entry && !(is_large && has_own_mapping(moved))) || !table_lock())
        return moved;
    if (is_large && (entry || table_has_room()))
        follow_resized(&block, moved, size);
    else if (!moved)
        table_put(&block);
    else
        table_forget(&block);
    table_unlock();
    return moved;
}

/* Such a block is better copied: the plain run's would leave the heap, or never have left it. */
static bool crosses_the_heap(void *start, size_t size)
{
    if (size >= LARGE_BYTES)
        return next.usable_size(start) < LARGE_BYTES && (heap_is_changed || is_always_mapped(size));
    return heap_is_changed && has_own_mapping(start);
}

static char *resize_unaided(void *start, size_t size)
{
    self.inside = true;
    char *moved = supply_resize(start, size, state == ACTING);
    self.inside = false;
    return moved;
}

static void forget(void *start)
{
    if (!enter())
        return;
    struct block *entry = entry_at(start);
    if (entry)
        table_remove(entry);
    leave(true);
}

void *recycler_resize(void *start, size_t size, const void *caller)
{
    if (!start)
        return size < LARGE_BYTES ? next.realloc(NULL, size)
                                  : recycler_allocate(size, 0, false, caller);
    if (self.inside)
        return next.realloc(start, size);
    /* The allocator knows whether this frees the block, and it is not kept in that case. */
    if (!size) {
        forget(start);
        return next.realloc(start, 0);
    }
    /* Most steps of a block that grows by small ones change no page, and glibc does nothing. */
    const size_t capacity =
        size >= LARGE_BYTES && has_own_mapping(start) ? next.usable_size(start) : 0;
    if (size <= capacity && capacity - size < page_size())
        return start;
    begin_acting();
    const int saved_errno = errno;
    char *moved = NULL;
    if (state == ACTING && crosses_the_heap(start, size)) {
        moved = size < LARGE_BYTES ? next.malloc(size) : recycler_allocate(size, 0, false, caller);
        if (moved) {
            memcpy(moved, start, smaller(size, next.usable_size(start)));
            recycler_free(start);
        }
    } else if (size < SIZE_MOST && enter()) {
        moved = resize(start, size, caller);
        leave(false);
    }
    if (!moved && !(moved = resize_unaided(start, size)) && recycler_release_all())
        moved = resize_unaided(start, size);
    errno = moved ? saved_errno : ENOMEM;
    return moved;
}
