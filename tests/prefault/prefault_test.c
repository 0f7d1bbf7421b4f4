/* Seeded regions at any alignment, between guard pages, against the real kernel. */
#include "../tap.h"
#include "base/bare/random.h"
#include "prefault/prefault.h"
#include "sys/bare/mapping.h"
#include "sys/bare/residency.h"
#include "sys/counters.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static bool holds_element(const struct region *region, const char *from, const char *to)
{
    for (size_t line = 0; line < region->lines; line++) {
        const char *start = region->base + line * region->stride;
        if (start < to && start + region->line_bytes > from)
            return true;
    }
    return false;
}

static bool try_region(const struct prefault *method, uint64_t *seed)
{
    const size_t page = page_size();
    struct region region = {.lines = 1 + random_below(seed, 200),
                            .line_bytes = 1 + random_below(seed, 5 * page)};
    region.stride = region.line_bytes + random_below(seed, 2) * random_below(seed, 6 * page);
    const size_t offset = random_below(seed, page);
    const size_t pages = (offset + region_extent(&region) + page - 1) / page;
    char *guarded = mmap(NULL, (pages + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *start = guarded + page;
    mprotect(start, pages * page, PROT_READ | PROT_WRITE);
    madvise(start, pages * page, MADV_NOHUGEPAGE);
    region.base = start + offset;
    memset(start, 0x5a, page);
    const bool passed_over = method == &prefault_guarded && region_middle(&region) < start + page;

    bool right = method->apply(&region, 1 + random_below(seed, 5)) == 0;
    size_t wanted = 0;
    for (size_t i = 0; i < pages; i++) {
        unsigned char resident = 0;
        const bool needed = holds_element(&region, start + i * page, start + (i + 1) * page);
        right = right && mincore(start + i * page, page, &resident) == 0 &&
                (resident & 1) == (passed_over ? !i : needed);
        wanted += needed;
    }
    for (size_t i = 0; i < pages * page && i < 3 * page; i++) {
        const bool cleared =
            !method->keeps_contents && holds_element(&region, start + i, start + i + 1);
        right = right && start[i] == (i < page && !cleared ? 0x5a : 0);
    }
    munmap(guarded, (pages + 2) * page);
    return right && wanted == region_pages(&region);
}

static void test_refusal(const struct prefault *method)
{
    const struct region region = {
        mmap(NULL, 8 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 8 << 20, 8 << 20};
    tap_check(method->apply(&region, 2) == EINVAL, "%s reports the kernel's refusal", method->name);
    munmap(region.base, 8 << 20);
}

static void test_guard(void)
{
    const size_t page = page_size();
    char *start = mmap(NULL, 9 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start[4 * page] = 1;
    tap_check(prefault_guarded.apply(&(struct region){start, 9, page, page}, 2) == 0 &&
                  residency_absent_bytes(start, 9 * page) == 8 * page,
              "guarded does nothing if the middle page is there");
    munmap(start, 9 * page);
}

static void test_huge_share(void)
{
    const size_t huge = 2 << 20;
    char *mapped = mmap(NULL, 5 * huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const struct region region = {align_up(mapped, huge), 4, huge, huge};
    madvise(region.base, huge, MADV_HUGEPAGE);
    madvise(region.base + huge, 3 * huge, MADV_NOHUGEPAGE);
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    memset(region.base, 1, huge);
    getrusage(RUSAGE_SELF, &after);
    memset(region.base + huge, 1, 3 * huge);
    struct mapping_facts facts;
    if (after.ru_minflt - before.ru_minflt > 8)
        tap_skip("huge-page share", "the kernel gave no huge page of 2 MiB");
    else
        tap_check(region_huge_share(&region) == 0.25 &&
                      mapping_read(region.base, region.base + 4 * huge, true, &facts) &&
                      facts.huge_share == 0.25 && facts.advised_huge && facts.advised_small &&
                      facts.private_anonymous,
                  "one huge page in four, by either way of reading");
    munmap(mapped, 5 * huge);
}

enum { POPULATE_WRITE = 23 };

int main(void)
{
    /* An empty range is accepted for any advice that the kernel knows. */
    const bool populates = madvise(NULL, 0, POPULATE_WRITE) == 0;
    for (size_t i = 1; prefault_name(i); i++) {
        const struct prefault *method = prefault_find(prefault_name(i));
        if (method == &prefault_populate && !populates) {
            tap_skip("populate", "the kernel is older than 5.14");
            continue;
        }
        uint64_t seed = i;
        size_t passed = 0;
        while (passed < 60 && try_region(method, &seed))
            passed++;
        tap_check(
            passed == 60,
            "%s makes exactly the output's pages resident, and keeps what it must (%zu regions)",
            method->name, passed);
        if (populates && (method == &prefault_populate || method == &prefault_parallel))
            test_refusal(method);
    }
    test_guard();
    test_huge_share();
    return tap_done();
}
