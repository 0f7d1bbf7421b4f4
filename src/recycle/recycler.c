#include "recycle/recycler.h"

#include "preload/tally.h"
#include "recycle/evidence.h"
#include "recycle/fit.h"
#include "recycle/huge.h"
#include "recycle/live.h"
#include "recycle/loan.h"
#include "recycle/policy.h"
#include "recycle/release.h"
#include "recycle/shelf.h"
#include "recycle/usage.h"
#include "sys/faults.h"
#include "sys/region.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum state { PASSING_THROUGH, AWAITING_A_BLOCK, ACTING };

static _Atomic enum state state;
/* A block that was in use across a fork shares its pages, and would fault on each of them. */
static _Atomic uint32_t forks;

bool recycler_release_all(void)
{
    const int saved_errno = errno;
    const bool any = state == ACTING && release_all();
    errno = saved_errno;
    return any;
}

void recycler_make_way(void)
{
    const int saved_errno = errno;
    if (state == ACTING)
        budget_make_way();
    errno = saved_errno;
}

static void before_fork(void)
{
    forks++;
    recycler_release_all();
}

static void in_forked_child(void)
{
    usage_after_fork();
    huge_after_fork();
}

void recycler_start(enum allocator_origin origin)
{
    if (policy_start(origin) && pthread_atfork(before_fork, NULL, in_forked_child) == 0)
        state = AWAITING_A_BLOCK;
}

/* Other threads pass through while the first reads the machine. */
static bool is_acting(void)
{
    enum state found = state;
    if (found == AWAITING_A_BLOCK &&
        atomic_compare_exchange_strong(&state, &found, PASSING_THROUGH)) {
        int cancelling;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
        state = found = policy_complete() ? ACTING : PASSING_THROUGH;
        pthread_setcancelstate(cancelling, NULL);
    }
    return found == ACTING;
}

void recycler_note_growth(size_t bytes, enum growth growth)
{
    const int saved_errno = errno;
    if (state == ACTING)
        budget_make_room(bytes, growth);
    errno = saved_errno;
}

static uint8_t current_node(void)
{
    unsigned node = 0;
    if (policy.several_nodes)
        syscall(SYS_getcpu, NULL, &node, NULL);
    return (uint8_t)node;
}

static void *obtain(const struct request *request, size_t size)
{
    void *start = NULL;
    if (request->alignment_log)
        return next.posix_memalign(&start, (size_t)1 << request->alignment_log, size) == 0 ? start
                                                                                           : NULL;
    return request->zeroed ? next.calloc(1, size) : next.malloc(size);
}

static void follow(struct block *block, const struct request *request)
{
    block->request = *request;
    block->slack =
        block->resident > request->size + ROUNDING_BYTES ? block->resident - request->size : 0;
    block->firm = smaller(block->firm, block->slack);
    block->size_recurs = size_was_freed(request->size);
    block->forks = forks;
    live_add(block);
}

static void *reuse(const struct request *request, bool growing)
{
    struct block block;
    if (shelf_is_empty() || !loan_is_allowed(request) || !fit_take(request, growing, &block))
        return NULL;
    if (block.resident + LARGE_BYTES < request->size)
        budget_make_room(request->size - block.resident, GROWTH_BLOCK);
    if (block.reuses < UINT8_MAX)
        block.reuses++;
    else if (block.capacity < ALWAYS_MAPPED_BYTES && policy.libc_allocator)
        block.worth_keeping = false; /* The heap gets another try, being quicker where it copes. */
    block.request = *request;
    loan_make(&block);
    follow(&block, request);
    if (tally) {
        tally->recycled_blocks++;
        tally->recycled_bytes += request->size;
    }
    return block.start;
}

/* `faulted` says whether the allocator took faults itself, as calloc does when it clears. */
static void follow_new(char *start, const struct request *request, size_t extra, bool faulted)
{
    struct block block = {.start = start, .request = *request, .capacity = next.usable_size(start)};
    const double share = resident_share(start, request->size);
    block.worth_keeping = share < 0.75 || faulted;
    block.resident = block.firm = share < 0.75 ? 0 : block.capacity;
    allocator_note_block(share >= 0.75);
    if (!block.worth_keeping)
        habit_note_gain(request, false);
    if (share < 0.75)
        huge_consider(&block);
    if (block.worth_keeping || extra)
        follow(&block, request);
    if (tally)
        ++*(block.worth_keeping ? &tally->fresh_blocks : &tally->resident_blocks);
}

void *recycler_allocate(size_t size, size_t alignment, bool zeroed)
{
    const int saved_errno = errno;
    const bool acting = is_acting() && size < PTRDIFF_MAX / 2;
    const struct request request = {.size = size,
                                    .alignment_log =
                                        alignment ? (uint8_t)__builtin_ctzl(alignment) : 0,
                                    .node = acting ? current_node() : 0,
                                    .zeroed = zeroed};
    char *start = acting ? reuse(&request, false) : NULL;
    if (!start && acting) {
        const bool looks = habit_wants_a_look(&request);
        const size_t extra = looks ? fit_room_to_grow(&request) : 0;
        fit_clear_heap_for(&request);
        budget_make_room(size, GROWTH_BLOCK);
        const uint64_t faults = looks && zeroed ? faults_so_far(RUSAGE_THREAD) : 0;
        start = obtain(&request, size + extra);
        if (start && looks)
            follow_new(start, &request, extra, zeroed && faults_so_far(RUSAGE_THREAD) > faults);
        if (!start)
            recycler_release_all();
    }
    errno = saved_errno;
    return start ? start : obtain(&request, size);
}

/*
 * Freeing a mapped block teaches glibc to serve that size from its heap, and to trim the heap less
 * often. Small blocks gain from that too, so it must not be lost when the block is kept.
 */
static void let_allocator_learn(size_t size)
{
    static _Atomic size_t largest;
    if (!policy.libc_allocator || size <= largest || size >= ALWAYS_MAPPED_BYTES)
        return;
    largest = size;
    next.free(next.malloc(size));
}

/* False if the entry is not for the block that is now at that address, or there is none. */
static bool stop_following(void *start, struct block *block)
{
    if (!live_remove(start, block))
        return false;
    huge_forget(block);
    /* Small steps of realloc() go unrecorded. */
    const size_t capacity = next.usable_size(start);
    const size_t drift = policy.exact_sizes ? 0 : 2 * LARGE_BYTES;
    const bool same = capacity >= LARGE_BYTES && capacity + drift >= block->capacity &&
                      capacity <= block->capacity + drift;
    block->capacity = capacity;
    block->request.size = smaller(block->request.size, capacity);
    block->resident = smaller(block->resident, capacity);
    return same;
}

static void retire(struct block *block, bool copied)
{
    loan_note_free();
    block->worth_keeping &= block->forks == forks;
    if (block->worth_keeping)
        evidence_examine(block);
    if (!block->worth_keeping || fit_is_left_to_heap(block)) {
        next.free(block->start);
        return;
    }
    let_allocator_learn(block->request.size);
    if (block->reuses == 2)
        huge_promote(block);
    const bool kept = budget_keep(block, copied);
    if (!kept)
        next.free(block->start);
    if (tally && !block->reuses)
        ++*(kept ? &tally->kept_blocks : &tally->unkept_blocks);
}

void recycler_free(void *start)
{
    struct block block;
    const int saved_errno = errno;
    if (stop_following(start, &block))
        retire(&block, false);
    else
        next.free(start);
    errno = saved_errno;
}

/* Within a block that has room to spare, or into a kept one, since copying beats faulting. */
static void *resize_without_allocator(void *start, struct block *block,
                                      const struct request *request)
{
    const size_t size = request->size;
    const size_t capacity = next.usable_size(start);
    if (block && !policy.exact_sizes && size <= capacity &&
        (size >= block->request.size || (block->forks == forks && fit_shrink(block, size)))) {
        if (block->forks == forks)
            follow(block,
                   &(struct request){size, block->request.alignment_log, request->node, false});
        return start;
    }
    char *moved = size > capacity ? reuse(request, true) : NULL;
    if (!moved)
        return NULL;
    memcpy(moved, start, capacity);
    if (block)
        retire(block, true);
    else
        next.free(start);
    return moved;
}

/* It has faulted as it grew, which a look can no longer tell. */
static void follow_resized(char *start, const struct request *request)
{
    follow(
        &(struct block){.start = start, .capacity = next.usable_size(start), .worth_keeping = true},
        request);
}

/* For a program that adds a few bytes at a time, the books are kept once in many steps. */
static bool resize_by_a_step(void *start, size_t size, void **moved)
{
    if (state != ACTING || !start || size < LARGE_BYTES)
        return false;
    const size_t capacity = next.usable_size(start);
    const size_t known = policy.exact_sizes ? 0 : live_size(start);
    if (known && size >= known && size - known < LARGE_BYTES && size <= capacity) {
        *moved = start;
        return true;
    }
    if (known == SIZE_MAX || size + ROUNDING_BYTES < capacity ||
        size / LARGE_BYTES > less(capacity, page_size()) / LARGE_BYTES ||
        !(*moved = next.realloc(start, size)))
        return false;
    struct block stale;
    if (*moved != start || policy.exact_sizes)
        live_remove(start, &stale);
    if (*moved != start && known)
        follow_resized(*moved, &(struct request){.size = size});
    return true;
}

static void *resize(void *start, size_t size)
{
    struct block block;
    const bool followed = stop_following(start, &block);
    const bool acting = size >= LARGE_BYTES && size < PTRDIFF_MAX / 2 && is_acting();
    const struct request request = {.size = size, .node = acting ? current_node() : 0};
    char *moved =
        acting ? resize_without_allocator(start, followed ? &block : NULL, &request) : NULL;
    const size_t before = acting && !moved ? next.usable_size(start) : SIZE_MAX;
    if (size > before && followed)
        huge_make_whole(&block);
    if (size > before)
        budget_make_room(size - before,
                         size < ALWAYS_MAPPED_BYTES ? GROWTH_BLOCK : GROWTH_REMAPPED);
    if (moved)
        return moved;
    moved = next.realloc(start, size);
    if (!moved && size && recycler_release_all())
        moved = next.realloc(start, size);
    const bool promising = followed ? block.worth_keeping && block.forks == forks
                                    : size > before && habit_wants_a_look(&request);
    if (moved && acting && promising)
        follow_resized(moved, &request);
    if (tally && promising && !followed)
        tally->fresh_blocks++;
    return moved;
}

void *recycler_resize(void *start, size_t size)
{
    if (!start && size >= LARGE_BYTES)
        return recycler_allocate(size, 0, false);
    const int saved_errno = errno;
    void *moved = NULL;
    if (!resize_by_a_step(start, size, &moved))
        moved = resize(start, size);
    errno = moved || !size ? saved_errno : ENOMEM;
    return moved;
}
