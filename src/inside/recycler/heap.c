#include "inside/recycler/heap.h"

#include "base/bare/clock.h"
#include "inside/runtime/next.h"

#include <sched.h>
#include <unistd.h>

enum { HEAPS_MOST = 1024, LOCK_TRIES = 100000, CALL_NS_MOST = 2000 };
/* A thread's heap starts with these words, at a multiple of its greatest size. */
enum { WORD_PREVIOUS = 1, WORD_BYTES = 2, THREAD_HEAP_BYTES = 64 << 20 };

/* Positions are addresses. A top's is that of the block that would be cut from it next. */
static struct heap {
    _Alignas(128) _Atomic uintptr_t base; /* MAIN_BASE for the main heap. */
    char *_Atomic handle;
    atomic_bool locked;
    atomic_bool changed, is_chained; /* The second: it has had a successor, or is one. */
    atomic_bool was_full;            /* Since it was last locked. glibc has written at its end. */
    atomic_bool had_vast_successor;  /* Its last was added for a block that is worth a mapping. */
    struct heap *previous;
    bool trimmed; /* The plain run has trimmed it, perhaps further down than was seen. */
    uintptr_t bottom, top;
    uintptr_t least, most; /* The plain run's end lies between these. */
    uintptr_t fresh;       /* From here the plain run has new pages. */
    uintptr_t used;        /* From here nothing has been written. */
    uintptr_t run;         /* From here to the top there are only small blocks. */
    uintptr_t huge_from, huge_to;
    struct settled settled;
    size_t gaps;   /* The bytes of that run which may be on pages with no header. */
    size_t holes;  /* Large blocks that were freed below the top, less those reused. */
    size_t freed;  /* Large blocks that were freed anywhere, less those taken since. */
    size_t ground; /* As it is counted in the totals. */
} heaps[HEAPS_MOST];

enum { MAIN_BASE = 1 };

atomic_bool heaps_are_followed;
atomic_int heaps_in_trim;
THREAD_LOCAL const struct settled *heap_settled = &heaps[0].settled;
static atomic_bool leaving;
static atomic_size_t heap_count;
static THREAD_LOCAL struct {
    bool met, trimming;
    struct heap *last; /* That was looked up. */
    struct heap *own;  /* That its last block came from. */
} self;

static uintptr_t at(const void *pointer)
{
    return (uintptr_t)pointer;
}

static struct span span_of(char *near, uintptr_t from, uintptr_t to)
{
    return (struct span){near + (ptrdiff_t)(from - at(near)), less(to, from)};
}

static const uintptr_t *words_of(char *block)
{
    return (const uintptr_t *)(const void *)align_down(block, THREAD_HEAP_BYTES);
}

static uintptr_t real_end(char *block)
{
    return header_of(block) & IS_OF_THREAD ? at(words_of(block)) + words_of(block)[WORD_BYTES]
                                           : at(sbrk(0));
}

/* Where the plain run's heap ends after it has grown, or been trimmed, for that top. */
static uintptr_t end_for(uintptr_t top, size_t pad)
{
    return (top + HEADER_BYTES + pad + page_size() - 1) & -page_size();
}

/* Places are taken in order, and never given up. */
static struct heap *find(uintptr_t base, bool adding)
{
    if (self.last && self.last->base == base)
        return self.last;
    for (size_t i = 0; i < HEAPS_MOST; i++) {
        uintptr_t found = heaps[i].base;
        if (!found && adding && atomic_compare_exchange_strong(&heaps[i].base, &found, base))
            heap_count++;
        if (heaps[i].base == base)
            return self.last = &heaps[i];
        if (!found)
            break;
    }
    return NULL;
}

struct heap *heap_of(char *block)
{
    return find(header_of(block) & IS_OF_THREAD ? at(words_of(block)) : MAIN_BASE, true);
}

static bool lock(struct heap *heap)
{
    if (!heap)
        return false;
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (!atomic_exchange_explicit(&heap->locked, true, memory_order_acquire)) {
            atomic_store_explicit(&heap->settled.to, 0, memory_order_relaxed);
            return true;
        }
    }
    heap->changed = true;
    return false;
}

static void unlock(struct heap *heap)
{
    atomic_store_explicit(&heap->locked, false, memory_order_release);
}

/* NULL if it cannot be had. The main heap goes on elsewhere if the break is refused. */
static struct heap *lock_heap_of(char *block)
{
    const bool is_main = !(header_of(block) & IS_OF_THREAD);
    struct heap *heap = heap_of(block);
    if ((is_main && at(block) > real_end(block)) || !lock(heap))
        return NULL;
    if (!heap->bottom) {
        heap->bottom = heap->top = heap->run = at(block);
        heap->fresh = at(block) + HEADER_BYTES;
        heap->was_full = true;
    }
    /* A full heap gets a successor, and leaves more behind than in the plain run. */
    const uintptr_t base = is_main ? 0 : words_of(block)[WORD_PREVIOUS];
    if (base && (!heap->previous || heap->previous->base != base))
        heap->previous = find(base, true);
    if (base && heap->previous && !heap->previous->was_full)
        heap->previous->was_full = heap->previous->is_chained = heap->is_chained = true;
    if (heap->was_full && atomic_exchange(&heap->was_full, false))
        heap->used = real_end(block);
    return heap;
}

/* The top that follows a block, or 0. What is left over of an aligned block may lie between. */
static uintptr_t top_after(char *block, size_t spare)
{
    const char *after = block + stride_of(block);
    const size_t stride = stride_of(after);
    /* In this order, or a top that was just trimmed would seem to have a block after it. */
    const uintptr_t end = real_end(block) + HEADER_BYTES;
    if (at(after) + stride == end)
        return at(after);
    const bool is_left_over =
        stride <= smaller(spare + HEADER_BYTES, CACHED_BYTES_MOST) && at(after) + stride < end;
    return is_left_over && at(after) + stride + stride_of(after + stride) == end
               ? at(after) + stride
               : 0;
}

bool heap_comes_and_goes_with(char *block, size_t spare)
{
    const uintptr_t base = header_of(block) & IS_OF_THREAD ? words_of(block)[WORD_PREVIOUS] : 0;
    const bool is_alone =
        base && at(block) - at(words_of(block)) < spare + 4096 && top_after(block, spare);
    struct heap *previous = is_alone ? find(base, true) : NULL;
    const bool is_vast = stride_of(block) >= HUGE_MAPPING_BYTES;
    return previous && atomic_exchange(&previous->had_vast_successor, is_vast) && is_vast;
}

void heap_meet_thread(void)
{
    for (int tries = 0; heaps_in_trim > 0 && !self.trimming; tries++)
        if (tries == LOCK_TRIES || sched_yield() != 0)
            heaps_in_trim = 0;
    if (self.met || !heaps_are_followed)
        return;
    self.met = true;
    char *first = next.malloc(2 * (size_t)CACHED_BYTES_MOST);
    struct heap *heap = first && !(header_of(first) & IS_MAPPED) ? lock_heap_of(first) : NULL;
    const bool is_new = heap && !heap->least;
    /* The handle moves all that follows it up by whole pages. */
    if (is_new)
        heap->least = heap->most =
            smaller(real_end(first), end_for((uintptr_t)first, GLIBC_PAD_BYTES)) + HANDLE_BYTES + 8;
    if (heap) {
        heap->used = larger(heap->used, at(first) + stride_of(first) + HEADER_BYTES);
        unlock(self.own = heap);
    }
    next.free(first);
    char *handle = is_new ? glibc_new_handle() : NULL;
    if (handle) {
        heap_carve(handle, 0, 0);
        heap->handle = handle;
    } else if (is_new) {
        leaving = true;
    }
}

/* The top has come down. If the plain run may have trimmed it, all above the pad is fresh. */
static void descend(struct heap *heap, uintptr_t top)
{
    const size_t threshold = glibc.trim_threshold;
    if (heap->trimmed || less(heap->most + END_DOUBT_BYTES, top) >= threshold)
        heap->fresh = smaller(heap->fresh, top + GLIBC_PAD_BYTES);
    if (less(heap->least + HEADER_BYTES, top) >= threshold)
        heap->least = smaller(heap->least, end_for(top, GLIBC_PAD_BYTES));
    heap->top = heap->run = top;
    heap->gaps = 0;
    heap->trimmed = false;
}

static void ascend(struct heap *heap, uintptr_t top, uintptr_t reach)
{
    if (reach + HEADER_BYTES > heap->least)
        heap->least = end_for(reach, heap->base == MAIN_BASE ? GLIBC_PAD_BYTES : 0);
    heap->most = larger(heap->most, heap->least);
    heap->top = top;
}

/* For a small block at the top: the top may fall while that trims nothing, or nothing used. */
static void settle(struct heap *heap, const char *block)
{
    const uintptr_t untrimmed = less(heap->most + END_DOUBT_BYTES + 1, glibc.trim_threshold);
    const uintptr_t within_pad =
        larger(less(heap->fresh, GLIBC_PAD_BYTES), at(block) - END_DOUBT_BYTES);
    const uintptr_t from = larger(smaller(untrimmed, within_pad), at(block) - LARGE_BYTES);
    const uintptr_t to =
        smaller(smaller(heap->fresh + sizeof to, heap->used), heap->least - HEADER_BYTES);
    const uintptr_t if_cached = stride_of(block) <= CACHED_BYTES_MOST ? heap->top : 0;
    atomic_store_explicit(&heap->settled.from, smaller(from, at(block)), memory_order_relaxed);
    atomic_store_explicit(&heap->settled.to,
                          from <= at(block) ? smaller(to, heap->top + LARGE_BYTES) : if_cached,
                          memory_order_relaxed);
    heap_settled = &heap->settled;
}

/*
 * For a large block. Where only the places differ from the plain run's, it is not fresh if as much
 * was freed before it, and too little for a trim.
 */
static bool may_be_fresh_anywhere(struct heap *heap, size_t bytes)
{
    if (heap->freed + GLIBC_PAD_BYTES + END_DOUBT_BYTES >= glibc.trim_threshold)
        heap->freed = smaller(heap->freed, GLIBC_PAD_BYTES - END_DOUBT_BYTES);
    const bool grows = bytes > heap->freed + END_DOUBT_BYTES;
    heap->freed = less(heap->freed, bytes);
    return heap->changed || (heap->is_chained && grows);
}

struct carving heap_carve(char *block, size_t kept, size_t spare)
{
    const uintptr_t start = at(block) + kept;
    const uintptr_t end = at(block) + stride_of(block) - sizeof(size_t);
    const bool is_large = stride_of(block) > LARGE_BYTES;
    const uintptr_t top = top_after(block, spare);
    if (!top && !is_large)
        return (struct carving){.fresh = span_of(block, end, end)};
    struct heap *heap = lock_heap_of(block);
    if (!heap)
        return (struct carving){.fresh = span_of(block, start, end), .dirty = less(end, start)};
    self.own = heap;
    const uintptr_t real = real_end(block);
    if (top && at(block) < heap->top && (top != heap->top || heap->trimmed))
        descend(heap, at(block));
    const uintptr_t from = is_large && may_be_fresh_anywhere(heap, stride_of(block) - kept)
                               ? start
                               : larger(start, heap->fresh);
    heap->used = smaller(heap->used, real);
    heap->huge_to = smaller(heap->huge_to, real);
    struct carving carving = {.heap = heap,
                              .fresh = span_of(block, from, end),
                              .dirty = less(smaller(end, heap->used), from),
                              .had = less(smaller(end, larger(heap->used, heap->huge_to)), from),
                              .huge = span_of(block, heap->huge_from, heap->huge_to),
                              .end = span_of(block, real, real).start,
                              .is_main = heap->base == MAIN_BASE};
    /* A gap may be a block that another thread has not shown yet. */
    if (at(block) < heap->fresh + LARGE_BYTES)
        heap->fresh = larger(heap->fresh, end);
    /* glibc leaves a header wherever the top has been, and realloc() may first take a whole block.
     */
    heap->used = larger(heap->used, end + spare + kept + 2 * (size_t)HEADER_BYTES);
    if (top)
        ascend(heap, top, larger(top, end + spare));
    else
        heap->holes = less(heap->holes, stride_of(block));
    const uintptr_t run_end = is_large ? at(block) : end;
    if (top && less(run_end, heap->run) >= (is_large ? LARGE_BYTES : RUN_BYTES))
        carving.run = span_of(block, heap->run, run_end);
    heap->gaps += is_large ? 0 : less(stride_of(block), 4096);
    carving.is_dense = heap->gaps < carving.run.bytes / 16;
    if (top && (is_large || carving.run.bytes)) {
        heap->run = top;
        heap->gaps = 0;
    }
    if (!is_large)
        settle(heap, block);
    unlock(heap);
    return carving;
}

bool heap_outgrows(char *block, size_t size)
{
    struct heap *heap = top_after(block, CACHED_BYTES_MOST) ? lock_heap_of(block) : NULL;
    if (!heap)
        return false;
    if (at(block) + stride_of(block) < heap->top)
        descend(heap, at(block));
    const bool outgrows = at(block) + size + 2 * (size_t)HEADER_BYTES > heap->least;
    unlock(heap);
    return outgrows;
}

size_t heap_put_back(char *block, size_t spare)
{
    struct heap *heap = header_of(block) & IS_MAPPED ? NULL : lock_heap_of(block);
    if (heap) {
        heap->used = larger(heap->used, at(block) + stride_of(block) + spare + HEADER_BYTES);
        unlock(heap);
    }
    const size_t bytes = less(real_end(block), at(block));
    next.free(block);
    return bytes;
}

struct span heap_note_free(char *block, size_t cut_off)
{
    const bool whole = !cut_off;
    const size_t bytes = whole ? stride_of(block) : cut_off;
    const uintptr_t old_top = top_after(block, 0);
    struct heap *heap = old_top || bytes > LARGE_BYTES ? lock_heap_of(block) : NULL;
    if (!heap)
        return (struct span){0};
    const size_t before = free_bytes_before(block);
    heap->freed += bytes > LARGE_BYTES ? bytes : 0;
    const uintptr_t top = whole ? at(block) - before : old_top;
    struct span joined = {0};
    if (old_top) {
        const uintptr_t highest = larger(old_top, heap->top);
        heap->used = larger(heap->used, old_top);
        heap->holes = less(heap->holes, whole ? before : 0);
        heap->trimmed &= old_top != heap->top;
        const size_t threshold = glibc.trim_threshold;
        const bool surely = less(heap->least + HEADER_BYTES, top) >= threshold;
        const bool perhaps = heap->trimmed || less(heap->most + END_DOUBT_BYTES, top) >= threshold;
        descend(heap, top);
        heap->most = surely
                         ? heap->least
                         : smaller(heap->most,
                                   larger(heap->least, less(top + threshold, 2 * END_DOUBT_BYTES)));
        heap->trimmed = perhaps;
        joined = span_of(block, top, perhaps ? highest : 0);
    } else if (whole) {
        heap->holes += stride_of(block);
    }
    unlock(heap);
    return joined;
}

bool heap_would_fit(size_t size)
{
    struct heap *heap = self.own;
    if (!lock(heap))
        return false;
    const bool fits = heap->top + size + 2 * (size_t)HEADER_BYTES <= heap->least;
    unlock(heap);
    return fits;
}

bool heap_wastes_holes(void)
{
    struct heap *heap = self.own;
    if (!heaps_are_followed || !lock(heap))
        return false;
    if (heap->holes > larger(HOLE_BYTES_MOST, less(heap->top, heap->bottom) / 2))
        heap->changed = true;
    unlock(heap);
    return heap->changed;
}

struct span heap_note_huge(struct heap *heap, struct span span)
{
    if (!lock(heap))
        return span;
    const bool joins = at(span.start) >= heap->huge_from && at(span.start) <= heap->huge_to;
    const uintptr_t end = at(span.start) + span.bytes;
    /* What is forgotten is resident still. */
    if (!joins || !span.bytes)
        heap->used = larger(heap->used, heap->huge_to);
    heap->huge_from = joins && span.bytes ? heap->huge_from : at(span.start);
    heap->huge_to = joins && span.bytes ? larger(end, heap->huge_to) : end;
    span = span_of(span.start, heap->huge_from, span.bytes ? heap->huge_to : 0);
    unlock(heap);
    return span;
}

void heaps_forget_huge(void)
{
    for (size_t i = 0; i < heap_count; i++)
        heap_note_huge(&heaps[i], (struct span){0});
}

bool heap_holds(const void *start, size_t bytes)
{
    if (!heaps_are_followed)
        return false;
    const struct heap *main = find(MAIN_BASE, false);
    return find(at(start) & -(uintptr_t)THREAD_HEAP_BYTES, false) ||
           (main && at(start) < at(sbrk(0)) && at(start) + bytes > main->bottom);
}

void heap_recount(struct heap *heap)
{
    if (!lock(heap))
        return;
    /* A successor can be unmapped at any time, but goes as soon as it is empty. */
    char *handle = heap->handle;
    const uintptr_t end = handle ? real_end(handle) : heap->top > heap->bottom ? UINTPTR_MAX : 0;
    const size_t ground = less(smaller(end, larger(heap->used, heap->huge_to)),
                               larger(heap->fresh, heap->top) + GLIBC_PAD_BYTES);
    totals.ground += ground - heap->ground;
    heap->ground = ground;
    unlock(heap);
}

void heaps_recount(void)
{
    for (size_t i = 0; i < heap_count; i++)
        heap_recount(&heaps[i]);
}

static void trim(struct heap *heap, bool all)
{
    char *handle = atomic_exchange(&heap->handle, NULL);
    if (!handle)
        return;
    size_t least = 0;
    bool is_small = false;
    if (!all && lock(heap)) {
        least = less(real_end(handle), heap->top) + RUN_BYTES;
        is_small = heap->top < heap->bottom + RUN_BYTES;
        unlock(heap);
    }
    if (is_small || glibc_trim(handle, least))
        heap->handle = handle;
    else
        leaving = true;
}

/*
 * A call that is under way must get glibc's lock before we do, or it would wait for a handle. The
 * readings are counted too, since libfaketime can stop the clock.
 */
static void wait_for_calls(void)
{
    const int64_t start = clock_ns();
    for (int readings = 0; readings < CALL_NS_MOST && clock_ns() - start < CALL_NS_MOST;)
        readings++;
}

void heaps_trim(bool all)
{
    if (!heaps_are_followed || glibc_is_running)
        return;
    const bool leaves = leaving;
    if (leaves)
        glibc.more_trim = glibc.more_pad = 0;
    self.trimming = true;
    heaps_in_trim++;
    wait_for_calls();
    for (size_t i = 0; i < heap_count; i++)
        trim(&heaps[i], all || leaves);
    heaps_in_trim--;
    self.trimming = false;
    if (leaves) {
        glibc_apply();
        heaps_are_followed = false;
    }
}

void heaps_leave(void)
{
    leaving = true;
    heaps_trim(true);
}

void heaps_unlock(void)
{
    heaps_in_trim = 0;
    for (size_t i = 0; i < heap_count; i++)
        unlock(&heaps[i]);
}
