#include "sys/paging.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "prefault/prefault.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum huge huge_of(const json_t *axes)
{
    if (record_is(axes, "huge", "no"))
        return HUGE_NO;
    if (record_is(axes, "huge", "yes"))
        return HUGE_YES;
    return record_is(axes, "huge", "hugetlb") ? HUGE_POOL : HUGE_SYSTEM;
}

size_t huge_page_bytes(enum huge huge, const json_t *machine)
{
    return record_count(machine, huge == HUGE_POOL ? "hugetlb_bytes" : "thp_bytes");
}

struct paging paging_of(const json_t *axes, const json_t *machine, double bytes)
{
    const enum huge huge = huge_of(axes);
    const size_t large = huge_page_bytes(huge, machine);
    const bool gets_large =
        huge == HUGE_SYSTEM ? record_is(machine, "thp_enabled", "always") && bytes >= (double)large
                            : huge != HUGE_NO;
    return (struct paging){huge, gets_large && large > page_size() ? large : page_size()};
}

bool pages_advise(const struct paging *paging, void *start, size_t bytes, struct error *error)
{
    if (paging->huge != HUGE_YES && paging->huge != HUGE_NO)
        return true;
    char *first = align_up(start, page_size());
    char *end = align_down((char *)start + bytes, page_size());
    if (first >= end || madvise(first, (size_t)(end - first),
                                paging->huge == HUGE_YES ? MADV_HUGEPAGE : MADV_NOHUGEPAGE) == 0)
        return true;
    if (errno != EINVAL)
        return FAIL(error, "madvise for --huge: %s", strerror(errno));
    /* A kernel without huge pages gives small ones, as `no` asks. */
    return paging->huge == HUGE_NO ||
           UNSUPPORTED(error, "--huge yes: this kernel has no transparent huge pages");
}

void *pages_map(const struct paging *paging, size_t bytes, struct error *error)
{
    const bool pooled = paging->huge == HUGE_POOL;
    const size_t length = round_up(bytes, paging->unit);
    const size_t slack = pooled ? 0 : paging->unit - page_size();
    char *mapped = mmap(NULL, length + slack, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | (pooled ? MAP_HUGETLB : 0), -1, 0);
    if (mapped == MAP_FAILED) {
        error_set(error, STATUS_UNSUPPORTED, "cannot map %s%s: %s", text_size((double)length).text,
                  pooled ? " from the hugetlb pool" : "", strerror(errno));
        return NULL;
    }
    char *start = align_up(mapped, paging->unit);
    const size_t lead = (size_t)(start - mapped);
    if (lead)
        munmap(mapped, lead);
    if (slack > lead)
        munmap(start + length, slack - lead);
    if (pages_advise(paging, start, length, error))
        return start;
    munmap(start, length);
    return NULL;
}

void pages_unmap(const struct paging *paging, void *start, size_t bytes)
{
    if (start)
        munmap(start, round_up(bytes, paging->unit));
}

bool pages_prime(const struct paging *paging, size_t bytes, struct error *error)
{
    char *start = pages_map(paging, bytes, error);
    if (!start)
        return false;
    touch_pages(start, start + bytes);
    pages_unmap(paging, start, bytes);
    return true;
}
