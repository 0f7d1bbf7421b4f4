#include "inside/recycler/pages.h"

#include "base/bare/random.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/policy.h"
#include "sys/bare/region.h"

#include <string.h>

/* For each call of mincore(). A thread's stack may be nearly full. */
enum { CHUNK_PAGES = 256 };
enum { SAMPLE_BYTES = 4096, GLANCE_BYTES = 64, PAUSE_AFTER_NO_HUGE_PAGE = 16 };

static _Atomic size_t huge_size = SIZE_MAX; /* Until it has been tried. */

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

/* A page of zeros may be the shared one, which a write would replace. The others go in long runs.
 */
static void clear_unless_zero(char *start, size_t bytes)
{
    const size_t page = page_size();
    char *run = start;
    for (size_t step; bytes; start += step, bytes -= step) {
        step = smaller(bytes, page - ((uintptr_t)start & (page - 1)));
        if (is_zero(start, step)) {
            memset(run, 0, (size_t)(start - run));
            run = start + step;
        }
    }
    memset(run, 0, (size_t)(start - run));
}

/* Returns the whole pages between the edges. */
static struct span clear_edges(char *start, size_t bytes)
{
    const struct span span = pages_within(start, bytes, page_size());
    const size_t before = (size_t)(span.start - start);
    clear_unless_zero(start, before);
    clear_unless_zero(span.start + span.bytes, bytes - before - span.bytes);
    return span;
}

void pages_drop(char *start, size_t bytes)
{
    const struct span span = clear_edges(start, bytes);
    if (span.bytes && !kernel.advise(span.start, span.bytes, MADV_DONTNEED))
        clear_unless_zero(span.start, span.bytes);
}

/* A page that is absent may be in swap, so it is dropped. */
static void clear_run(char *start, const char *end, bool resident)
{
    (resident ? clear_unless_zero : pages_drop)(start, (size_t)(end - start));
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

size_t pages_clear(char *start, size_t bytes)
{
    return walk(clear_edges(start, bytes), true);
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
    if (!policy.huge_page || policy.huge_page > headroom / 8 || !policy.marks_in_use ||
        policy.several_nodes)
        return 0;
    if (huge_size == SIZE_MAX)
        huge_size = kernel.advise(NULL, 0, MADV_COLD) && kernel.split_frees_zeros(policy.huge_page)
                        ? policy.huge_page
                        : 0;
    return huge_size;
}

bool pages_make_huge(struct span span)
{
    static atomic_int pause;
    if (!span.bytes || (pause > 0 && pause-- > 0))
        return false;
    /* The kernel passes over a range that has no page at all. */
    for (volatile char *at = span.start; at < span.start + span.bytes; at += policy.huge_page)
        *at = 0;
    if (kernel.advise(span.start, span.bytes, MADV_COLLAPSE))
        return true;
    pause = PAUSE_AFTER_NO_HUGE_PAGE;
    return false;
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

/* One in each stretch, at a place that no pattern of writes can keep in step with. */
static char *sample_at(const struct block *block, size_t index)
{
    const size_t stretch = block->sampled / SAMPLE_PAGES;
    uint64_t seed = (uint64_t)block->since_ns + index;
    return block->start + index * stretch + random_below(&seed, stretch - SAMPLE_BYTES + 1);
}

double pages_written_share(const struct block *block)
{
    static struct iovec glances[SAMPLE_PAGES];
    static char glimpses[SAMPLE_PAGES][GLANCE_BYTES];
    static char page[SAMPLE_BYTES];
    for (size_t i = 0; i < SAMPLE_PAGES; i++)
        glances[i] = (struct iovec){sample_at(block, i), GLANCE_BYTES};
    if (!kernel.read(glances, SAMPLE_PAGES, (struct iovec){glimpses, sizeof glimpses}))
        return 0;
    size_t blank = 0;
    for (size_t i = 0; i < SAMPLE_PAGES && blank <= SAMPLE_PAGES / 2; i++) {
        const struct iovec sample = {glances[i].iov_base, SAMPLE_BYTES};
        blank += is_zero(glimpses[i], GLANCE_BYTES) &&
                 (!kernel.read(&sample, 1, (struct iovec){page, sizeof page}) ||
                  is_zero(page, sizeof page));
    }
    return blank > SAMPLE_PAGES / 2 ? 0 : 1 - (double)blank / SAMPLE_PAGES;
}

void pages_clear_samples(const struct block *block)
{
    for (size_t i = 0; i < SAMPLE_PAGES; i++)
        memset(sample_at(block, i), 0, SAMPLE_BYTES);
}

/*
 * Advice on a part of a huge page splits it. Paging out drops what is marked and has not been
 * written since. Both are the kernel's own atomic steps, so neither can lose another thread's
 * write.
 */
void pages_take_back(const struct block *block)
{
    const struct span huge =
        pages_within(block->start, block->capacity, block->huge ? policy.huge_page : 0);
    for (size_t at = 0; at < huge.bytes; at += policy.huge_page)
        kernel.advise(huge.start + at, page_size(), MADV_COLD);
    const struct span all = pages_within(block->start, block->capacity, page_size());
    if (block->marked && kernel.has_no_swap())
        kernel.advise(all.start, all.bytes, MADV_PAGEOUT);
}
