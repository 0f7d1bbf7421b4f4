#include "recycle/release.h"

#include "base/clock.h"
#include "preload/next.h"
#include "recycle/live.h"
#include "recycle/shelf.h"
#include "sys/region.h"

#include <sys/mman.h>

#ifndef MADV_PAGEOUT
#define MADV_PAGEOUT 21
#endif

static size_t advise_within(char *start, size_t bytes, size_t unit, int advice)
{
    char *first = align_up(start, unit);
    const char *end = align_down(start + bytes, unit);
    const size_t covered = end > first ? (size_t)(end - first) : 0;
    return madvise(first, covered, advice) == 0 ? covered : SIZE_MAX;
}

size_t release_lazily(char *start, size_t bytes, size_t unit)
{
    return advise_within(start, bytes, unit, MADV_FREE);
}

static bool release_oldest(int64_t before_ns, enum disposal disposal)
{
    struct block block;
    if (!shelf_take_oldest(before_ns, disposal == DRAIN, &block))
        return false;
    if (disposal != RETURN_TO_HEAP && block.resident)
        advise_within(block.start, block.capacity, page_size(), MADV_DONTNEED);
    block.resident = block.firm = 0;
    if (disposal == DRAIN)
        shelf_put(&block);
    else
        next.free(block.start);
    return true;
}

/* An empty range is refused only by a kernel that does not know the advice, before Linux 5.4. */
bool release_can_take_slack(void)
{
    static atomic_int answer = -1;
    if (answer < 0)
        answer = huge_page_size() && madvise(NULL, 0, MADV_PAGEOUT) == 0;
    return answer;
}

/*
 * The block is the program's, and may even have been freed behind our back. Paging out drops what
 * is marked as free and unwritten since, and cannot change the contents of anything else.
 */
void release_marked(char *start, size_t bytes)
{
    advise_within(start, bytes, huge_page_size(), MADV_PAGEOUT);
}

static bool drop_loose_slack(struct block *block, void *context)
{
    (void)context;
    release_marked(block->start + block->request.size, less(block->resident, block->request.size));
    block->slack = block->firm;
    block->resident = smaller(block->resident, block->request.size);
    return true;
}

static bool release_slack(void)
{
    return live_slack_bytes() > live_firm_bytes() &&
           live_revise(LIVE_WITH_LOOSE_SLACK, drop_loose_slack, NULL);
}

bool release_one(enum disposal disposal)
{
    return release_oldest(INT64_MAX, disposal) || release_slack();
}

bool release_older(int64_t before_ns, enum disposal disposal)
{
    bool any = false;
    while (release_oldest(before_ns, disposal))
        any = true;
    return any;
}

bool release_all(void)
{
    while (release_slack())
        continue;
    return release_older(clock_ns() + 1, RETURN_TO_KERNEL);
}
