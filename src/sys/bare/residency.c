#include "sys/bare/residency.h"

#include "sys/bare/mapping.h"
#include "sys/bare/proc.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool residency_read(char *start, size_t bytes, unsigned char *pages)
{
    return mincore(start, bytes, pages) == 0;
}

enum page_state residency_of_page(char *address)
{
    unsigned char present = 0;
    if (!residency_read(align_down(address, page_size()), 1, &present))
        return PAGE_UNMAPPED;
    return present & 1 ? PAGE_RESIDENT : PAGE_ABSENT;
}

size_t residency_absent_bytes(char *start, size_t bytes)
{
    enum { CHUNK_PAGES = 8192, CHUNKS_MOST = 64 };
    static unsigned char present[CHUNK_PAGES];
    char *first = align_up(start, page_size());
    const size_t pages = (size_t)(align_up(start + bytes, page_size()) - first) / page_size();
    const size_t stride = pages / CHUNKS_MOST > CHUNK_PAGES ? pages / CHUNKS_MOST : CHUNK_PAGES;
    size_t seen = 0;
    size_t absent = 0;
    for (size_t page = 0; page < pages; page += stride) {
        const size_t count = smaller(CHUNK_PAGES, pages - page);
        if (!residency_read(first + page * page_size(), count * page_size(), present))
            return RESIDENCY_UNKNOWN;
        for (size_t i = 0; i < count; i++)
            absent += ~present[i] & 1;
        seen += count;
    }
    return seen ? (size_t)((double)absent / (double)seen * (double)pages + 0.5) * page_size() : 0;
}

/* The huge zero page passes for a page of a file, which private anonymous memory cannot have. */
static bool is_private(const char *page)
{
    struct mapping_facts facts;
    return mapping_read(page, page + 1, false, &facts) && facts.private_anonymous;
}

/* mincore() calls the shared zero page resident, so it serves only where pagemap is closed. */
static bool would_fault(int pagemap, char *page)
{
    uint64_t entry;
    if (pagemap >= 0 &&
        pread(pagemap, &entry, sizeof entry,
              (off_t)((uintptr_t)page / page_size() * sizeof entry)) == sizeof entry) {
        const bool present = entry >> 63 & 1;
        const bool file_or_shared = entry >> 61 & 1;
        const bool exclusive = entry >> 56 & 1;
        return !present || (!exclusive && (!file_or_shared || is_private(page)));
    }
    return residency_of_page(page) == PAGE_ABSENT;
}

double residency_fresh_share(char *const *addresses, size_t count)
{
    const int pagemap = open(OWN_PROC_FILE("pagemap"), O_RDONLY | O_CLOEXEC);
    size_t fresh = 0;
    for (size_t i = 0; i < count; i++)
        fresh += would_fault(pagemap, align_down(addresses[i], page_size()));
    if (pagemap >= 0)
        close(pagemap);
    return (double)fresh / (double)count;
}

bool residency_owned(char *start, size_t bytes, size_t *total, size_t *leading)
{
    static const uint64_t present_and_exclusive = UINT64_C(1) << 63 | UINT64_C(1) << 56;
    static uint64_t entries[2048];
    const int pagemap = open(OWN_PROC_FILE("pagemap"), O_RDONLY | O_CLOEXEC);
    const size_t page = page_size();
    size_t seen = 0;
    *total = *leading = 0;
    for (ssize_t got = pagemap >= 0; got > 0 && seen < bytes;) {
        const size_t wanted = (bytes - seen) / page * sizeof *entries;
        got = pread(pagemap, entries, wanted < sizeof entries ? wanted : sizeof entries,
                    (off_t)((uintptr_t)(start + seen) / page * sizeof *entries));
        for (ssize_t i = 0; i < got / (ssize_t)sizeof *entries; i++) {
            seen += page;
            *total += (entries[i] & present_and_exclusive) == present_and_exclusive ? page : 0;
            *leading = *total == seen ? seen : *leading;
        }
    }
    if (pagemap >= 0)
        close(pagemap);
    return seen == bytes;
}
