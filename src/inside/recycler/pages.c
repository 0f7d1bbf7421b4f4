#include "inside/recycler/pages.h"

#include "base/bare/random.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/policy.h"
#include "sys/bare/region.h"

#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* For each call of mincore(). A thread's stack may be nearly full. */
enum { CHUNK_PAGES = 256 };
enum { SAMPLE_BYTES = 4096, GLANCE_BYTES = 64 };

static _Atomic int64_t paused_until_ns;

struct span pages_within(char *start, size_t bytes, size_t unit)
{
    char *first = unit ? align_up(start, unit) : start + bytes;
    const char *end = unit ? align_down(start + bytes, unit) : start;
    return end > first ? (struct span){first, (size_t)(end - first)} : (struct span){start, 0};
}

static bool is_zero(const char *start, size_t bytes)
{
    return !bytes || (!*start && memcmp(start, start + 1, bytes - 1) == 0);
}

/* For whole pages. */
static void write_past_caches(char *start, size_t bytes)
{
#ifdef __x86_64__
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((void *)(start + at), _mm_setzero_si128());
    _mm_sfence();
#else
    memset(start, 0, bytes);
#endif
}

/* That is twice as fast on some processors, unless the block is in a cache. So both are tried. */
void pages_overwrite(char *start, size_t bytes)
{
    const struct span span = pages_within(start, bytes, page_size());
    if (span.bytes < UNCACHED_BYTES_LEAST) {
        memset(start, 0, bytes);
        return;
    }
    const size_t tried = UNCACHED_BYTES_LEAST / 16;
    char *rest = span.start + 2 * tried;
    const int64_t first = kernel.now_ns();
    write_past_caches(span.start + tried, tried);
    const int64_t second = kernel.now_ns();
    memset(start, 0, (size_t)(span.start - start) + tried);
    if (3 * (second - first) < 2 * (kernel.now_ns() - second)) {
        write_past_caches(rest, span.bytes - 2 * tried);
        rest = span.start + span.bytes;
    }
    memset(rest, 0, (size_t)(start + bytes - rest));
}

/* A page of zeros may be the shared one, which a write would replace. The others go in long runs.
 */
void pages_zero(char *start, size_t bytes)
{
    const size_t page = page_size();
    char *run = start;
    for (size_t step; bytes; start += step, bytes -= step) {
        step = smaller(bytes, page - ((uintptr_t)start & (page - 1)));
        if (is_zero(start, step)) {
            pages_overwrite(run, (size_t)(start - run));
            run = start + step;
        }
    }
    pages_overwrite(run, (size_t)(start - run));
}

/* Returns the whole pages between the edges. */
static struct span clear_edges(char *start, size_t bytes)
{
    const struct span span = pages_within(start, bytes, page_size());
    const size_t before = (size_t)(span.start - start);
    pages_zero(start, before);
    pages_zero(span.start + span.bytes, bytes - before - span.bytes);
    return span;
}

void pages_drop(char *start, size_t bytes)
{
    const struct span span = clear_edges(start, bytes);
    if (span.bytes && !kernel.advise(span.start, span.bytes, MADV_DONTNEED))
        pages_zero(span.start, span.bytes);
}

/* A page that is absent may be in swap, so it is dropped. */
static void clear_run(char *start, const char *end, bool resident)
{
    (resident ? pages_zero : pages_drop)(start, (size_t)(end - start));
}

static size_t walk(struct span span, bool clearing)
{
    const size_t page = page_size();
    const char *end = span.start + span.bytes;
    char *run = span.start;
    bool run_is_resident = true;
    size_t resident = 0;
    unsigned char present[CHUNK_PAGES];
    for (char *at = span.start; at < end;) {
        const size_t pages = smaller(CHUNK_PAGES, (size_t)(end - at) / page);
        const bool known = kernel.resident(at, pages * page, present);
        for (size_t i = 0; i < pages; i++, at += page) {
            resident += !known || present[i] & 1 ? page : 0;
            if (clearing && run_is_resident != (known && present[i] & 1)) {
                clear_run(run, at, run_is_resident);
                run = at;
                run_is_resident = !run_is_resident;
            }
        }
    }
    if (clearing)
        clear_run(run, end, run_is_resident);
    return resident;
}

void pages_clear(char *start, size_t bytes)
{
    walk(clear_edges(start, bytes), true);
}

size_t pages_resident(char *start, size_t bytes)
{
    return walk(pages_within(start, bytes, page_size()), false);
}

size_t pages_mark(struct span span)
{
    return span.bytes && kernel.advise(span.start, span.bytes, MADV_FREE) ? span.bytes : 0;
}

/* An empty range is refused only where the advice is unknown or forbidden. */
bool pages_can_page_out(void)
{
    return policy.marks_in_use && kernel.has_no_swap() && kernel.advise(NULL, 0, MADV_FREE) &&
           kernel.advise(NULL, 0, MADV_PAGEOUT);
}

/* A huge page would be placed more coarsely than the program's threads place small ones. */
size_t pages_huge_size(size_t headroom)
{
    return policy.huge_page > headroom / 8 || !policy.collapses || policy_spans_nodes()
               ? 0
               : policy.huge_page;
}

bool pages_split_frees_zeros(void)
{
    static _Atomic enum { UNTRIED, FREES, FREES_NONE } split;
    if (split == UNTRIED)
        split = kernel.advise(NULL, 0, MADV_COLD) && kernel.split_frees_zeros(policy.huge_page)
                    ? FREES
                    : FREES_NONE;
    return split == FREES;
}

bool pages_come_quickly(void)
{
    return !paused_until_ns || kernel.now_ns() > paused_until_ns;
}

/*
 * A fault is twice as fast as collapsing an empty range, but needs advice. That is taken off a heap
 * again, as far as it can be; on a mapping it would be in the way of mremap().
 */
static bool make_huge(struct span span, enum span_owner owner)
{
    const bool advises = owner == OF_HEAP && policy.huge_needs_advice;
    bool made = !advises || kernel.advise(span.start, span.bytes, MADV_HUGEPAGE);
    /* The kernel passes over a range that has no page at all. Another thread may own this one. */
    for (size_t at = 0; made && owner != OF_KEPT_BLOCK && at < span.bytes; at += policy.huge_page)
        made = kernel.advise(span.start + at, page_size(), MADV_POPULATE_WRITE);
    made = made && kernel.advise(span.start, span.bytes, MADV_COLLAPSE);
    if (advises)
        kernel.advise(span.start, span.bytes, MADV_NOHUGEPAGE);
    return made;
}

/* A slow one is paid for from the time that the last have saved. Beyond that there is a pause. */
struct span pages_make_huge(struct span span, enum span_owner owner)
{
    static _Atomic int64_t saved_ns;
    struct span made = {span.start, 0};
    for (int64_t start = kernel.now_ns(), saved = 0; made.bytes < span.bytes && saved >= 0;) {
        const size_t bytes = smaller(span.bytes - made.bytes,
                                     owner == OF_KEPT_BLOCK ? SIZE_MAX : 2 * policy.huge_page);
        const bool worked = make_huge((struct span){span.start + made.bytes, bytes}, owner);
        made.bytes += worked ? bytes : 0;
        const int64_t now = kernel.now_ns();
        saved =
            start - now - 1 + (worked ? saved_ns + (int64_t)(bytes / KIB * HUGE_NS_PER_KIB) : 0);
        saved_ns = saved < 0 ? 0 : saved < HUGE_SAVED_NS_MOST ? saved : HUGE_SAVED_NS_MOST;
        if (saved < 0)
            paused_until_ns = now - LOSS_ONE_PART_IN * saved;
        start = now;
    }
    return made;
}

bool pages_count(struct block *block)
{
    const struct span span = pages_within(block->start, block->capacity, page_size());
    size_t leading;
    if (!kernel.owned(span.start, span.bytes, &block->resident, &leading))
        return false;
    const size_t edges = block->capacity - span.bytes;
    block->whole = leading == span.bytes ? block->capacity
                   : leading             ? (size_t)(span.start - block->start) + leading
                                         : 0;
    block->resident = smaller(block->resident + edges, block->capacity);
    return true;
}

/* Small blocks come in numbers, over which the errors even out. */
static size_t samples_of(const struct block *block)
{
    return smaller(larger(block->sampled / SAMPLED_BYTES_LEAST, 2), SAMPLE_PAGES);
}

/* One in each stretch, at a place that no pattern of writes can keep in step with. */
static char *sample_at(const struct block *block, size_t index)
{
    const size_t stretch = block->sampled / samples_of(block);
    uint64_t seed = (uint64_t)block->since_ns + index;
    return block->start + index * stretch + random_below(&seed, stretch - SAMPLE_BYTES + 1);
}

double pages_written_share(const struct block *block)
{
    static struct iovec samples[SAMPLE_PAGES];
    static char copies[SAMPLE_PAGES * SAMPLE_BYTES];
    const size_t all = samples_of(block);
    size_t blank = all;
    for (size_t i = 0; i < all; i++)
        samples[i].iov_base = sample_at(block, i);
    /* A glance settles most. */
    for (size_t bytes = GLANCE_BYTES; blank && bytes <= SAMPLE_BYTES;
         bytes *= SAMPLE_BYTES / GLANCE_BYTES) {
        const size_t count = blank;
        for (size_t i = 0; i < count; i++)
            samples[i].iov_len = bytes;
        if (!kernel.read(samples, count, (struct iovec){copies, count * bytes}))
            return 0;
        blank = 0;
        for (size_t i = 0; i < count; i++)
            if (is_zero(copies + i * bytes, bytes))
                samples[blank++] = samples[i];
    }
    /* A few samples could have hit scattered writes by chance. */
    return blank > all * 3 / 4 ? 0 : 1 - (double)blank / (double)all;
}

void pages_clear_samples(const struct block *block)
{
    for (size_t i = 0; i < samples_of(block); i++)
        memset(sample_at(block, i), 0, SAMPLE_BYTES);
}

/*
 * Advice on a part of a huge page splits it. Paging out drops what is marked and has not been
 * written since. Both are the kernel's own atomic steps, so neither can lose another thread's
 * write.
 */
void pages_take_back(const struct block *block)
{
    /* In a heap the first and last are shared with neighbours, whose zeros may go too. */
    const size_t unit = policy.huge_page;
    for (char *at = block->start; block->huge && at < block->start + block->capacity;
         at = align_up(at + 1, unit))
        kernel.advise(align_down(at, page_size()), page_size(), MADV_COLD);
    const struct span all = pages_within(block->start, block->capacity, page_size());
    if (block->marked && kernel.has_no_swap())
        kernel.advise(all.start, all.bytes, MADV_PAGEOUT);
}
