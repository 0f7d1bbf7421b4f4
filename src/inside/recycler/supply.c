#include "inside/recycler/supply.h"

#include "inside/recycler/budget.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/pages.h"
#include "inside/recycler/policy.h"
#include "inside/runtime/next.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "sys/bare/region.h"

#include <string.h>

atomic_bool heap_is_changed;

static _Thread_local struct {
    unsigned to_pass_over;
    size_t passed_bytes;
    unsigned repeats; /* Of the last request, and of its answer. */
    size_t last_size;
    const void *last_start;
} self __attribute__((tls_model("initial-exec")));

/* A block in glibc's heap ends 8 bytes into a unit of 16, and a mapped one at the end of a page. */
bool has_own_mapping(char *start)
{
    return policy.glibc && (uintptr_t)(start + next.usable_size(start)) % page_size() == 0;
}

bool is_always_mapped(size_t size)
{
    return policy.glibc && size >= ALWAYS_MAPPED_BYTES;
}

static char *obtain(const struct request *request, bool zeroed)
{
    void *start = NULL;
    if (!request->alignment_log)
        return zeroed ? next.calloc(1, request->size) : next.malloc(request->size);
    const size_t alignment = (size_t)1 << request->alignment_log;
    return next.posix_memalign(&start, alignment, request->size) == 0 ? start : NULL;
}

char *supply_plain(const struct request *request)
{
    return obtain(request, request->zeroed);
}

char *supply_unaided(const struct request *request)
{
    const bool clears = heap_is_changed && policy.clears;
    char *start = obtain(request, request->zeroed || clears);
    if (start && clears && request->alignment_log && !has_own_mapping(start))
        memset(start, 0, request->size);
    return start;
}

bool supply_passes_over(const struct request *request)
{
    if (!self.to_pass_over || heap_is_changed || request->size >= LOOK_BYTES)
        return false;
    self.to_pass_over--;
    self.passed_bytes += request->size;
    return true;
}

bool supply_would_use_heap(const struct request *request)
{
    char *start = obtain(request, false);
    const bool from_heap = start && !has_own_mapping(start);
    next.free(start);
    return from_heap;
}

/* By now the plain run reuses the block too: it is too small to be mapped, or trimmed away. */
static bool is_scratch(const struct request *request, const void *start)
{
    const bool repeated = request->size == self.last_size && start == self.last_start &&
                          request->size < NEVER_MAPPED_BYTES && !request->alignment_log;
    self.repeats = repeated ? (unsigned)smaller(self.repeats + 1, SCRATCH_REPEATS) : 0;
    self.last_size = request->size;
    self.last_start = start;
    return self.repeats == SCRATCH_REPEATS && policy.glibc && heap_is_changed && !request->zeroed;
}

/*
 * glibc maps a block that is large enough, and keeps the mapping however far it shrinks. Each would
 * start at the same place in its page, which makes copies between them several times slower on some
 * processors, so they are given different alignments in turn.
 */
static char *obtain_mapped(const struct request *request)
{
    enum { ALIGNMENT_LOG_LEAST = 6, ALIGNMENTS = 7 };
    static atomic_uint turn;
    const size_t alignment_log =
        larger(request->alignment_log, ALIGNMENT_LOG_LEAST + turn++ % ALIGNMENTS);
    char *start = next.memalign((size_t)1 << alignment_log, ALWAYS_MAPPED_BYTES);
    char *shrunk = start && has_own_mapping(start) ? next.realloc(start, request->size) : NULL;
    if (!shrunk)
        next.free(start);
    return shrunk;
}

/* It can then be kept without holding the heap in place. If none can be had, it stays. */
static void move_to_mapping(struct block *block)
{
    heap_is_changed = true;
    char *mapped = obtain_mapped(&block->request);
    if (!has_own_mapping(block->start))
        pages_drop(block->start, block->capacity);
    if (!mapped)
        return;
    next.free(block->start);
    block->start = mapped;
    block->capacity = next.usable_size(mapped);
    block->remapped = true;
}

/* With the lock. Whether a block that came with pages missing is better had as a mapping. */
static bool weigh_refault(const struct request *request, size_t missing)
{
    const size_t size = request->size;
    const bool refaults = budget_is_below_peak(size);
    if (is_always_mapped(size) || kind_filled_share(request) < FILLED_SHARE_LEAST)
        return false;
    heap_note_missing(request, missing, refaults);
    return policy.glibc && heap_refaults(size) && totals.remapped_blocks < MAPPED_BLOCKS_MOST &&
           budget_has_space(ALWAYS_MAPPED_BYTES);
}

/* Takes the lock. `resident` is what the allocator supplied so, or SIZE_MAX if that is unknown. */
static void follow(struct block *block, size_t resident)
{
    const struct request *request = &block->request;
    if (!table_lock())
        return;
    block->came_resident = resident >= request->size / 4 * 3;
    block->cleared &= block->came_resident;
    if (tally)
        ++*(block->came_resident ? &tally->resident_blocks : &tally->fresh_blocks);
    if (resident != SIZE_MAX)
        heap_note_reused(resident + (block->came_resident ? self.passed_bytes : 0));
    self.to_pass_over = block->came_resident ? HEAP_SAMPLE_ONE_IN : 0;
    self.passed_bytes = 0;
    if (!block->came_resident && weigh_refault(request, request->size - resident)) {
        table_unlock();
        move_to_mapping(block);
        if (!table_lock())
            return;
    }
    block->sampled = request->size;
    block->since_ns = kernel.now_ns();
    const bool followed = (!block->came_resident || heap_is_changed) && table_has_room();
    if (followed && has_own_mapping(block->start)) {
        reuse_hand_out_new(block);
        return;
    }
    if (followed)
        table_put(block);
    table_unlock();
}

char *supply_new(const struct request *request, enum service service)
{
    /* glibc's calloc would write every page of a block from its heap, absent ones too. */
    const bool by_calloc = request->zeroed && (!heap_is_changed || !policy.glibc);
    const bool counts_faults = by_calloc && !is_always_mapped(request->size);
    const uint64_t faults = counts_faults ? kernel.thread_faults() : 0;
    struct block block = {.start = obtain(request, by_calloc), .request = *request};
    if (!block.start || is_scratch(request, block.start))
        return block.start;
    block.capacity = next.usable_size(block.start);
    const bool clears = !by_calloc && heap_is_changed && (policy.clears || request->zeroed);
    size_t resident = SIZE_MAX;
    if (has_own_mapping(block.start) || (counts_faults && kernel.thread_faults() > faults)) {
        resident = 0;
    } else if (clears && service == SERVE_RESIDENT) {
        resident = pages_clear(block.start, block.capacity);
        block.cleared = true;
    } else if (clears) {
        pages_drop(block.start, block.capacity);
    } else if (service != SERVE_UNSEEN) {
        resident = pages_resident(block.start, block.capacity);
    }
    if (service != SERVE_UNSEEN)
        follow(&block, resident);
    return block.start;
}

/* Room that a block gains is cleared. So is what it keeps beyond its size, for it to grow into. */
char *supply_resize(void *start, size_t size, bool may_call)
{
    const size_t before = next.usable_size(start);
    char *moved = next.realloc(start, size);
    if (!moved || size < LARGE_BYTES || !heap_is_changed || !policy.clears)
        return moved;
    const size_t after = next.usable_size(moved);
    if (after < before)
        memset(moved + size, 0, after - size);
    else if (has_own_mapping(moved))
        return moved;
    else if (may_call)
        pages_clear(moved + before, after - before);
    else
        memset(moved + before, 0, after - before);
    return moved;
}
