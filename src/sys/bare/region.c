#include "sys/bare/region.h"

#include "sys/bare/proc.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage/"

size_t page_size(void)
{
    return (size_t)getpagesize();
}

size_t huge_page_size(void)
{
    static _Atomic size_t known = SIZE_MAX;
    char text[SHORT_FILE_MOST];
    if (known == SIZE_MAX)
        known = short_file_read(THP_FOLDER "hpage_pmd_size", text) ? strtoul(text, NULL, 10) : 0;
    return known;
}

enum huge_mode huge_pages_mode(void)
{
    static _Atomic int known = -1;
    if (known >= 0)
        return (enum huge_mode)known;
    /* From Linux 6.8 each size has a setting, which can say that the general one holds. */
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    for (size_t kib = huge_page_size() / 1024; kib; kib /= 10)
        *--first = (char)('0' + kib % 10);
    char path[sizeof THP_FOLDER + 48];
    stpcpy(stpcpy(stpcpy(path, THP_FOLDER "hugepages-"), first), "kB/enabled");
    char text[SHORT_FILE_MOST];
    const bool read = (short_file_read(path, text) && !strstr(text, "[inherit]")) ||
                      short_file_read(THP_FOLDER "enabled", text);
    known = !huge_page_size() || !read || strstr(text, "[never]") ? HUGE_NEVER
            : strstr(text, "[always]")                            ? HUGE_ALWAYS
                                                                  : HUGE_IF_ADVISED;
    return (enum huge_mode)known;
}

char *align_down(char *address, size_t unit)
{
    return address - (uintptr_t)address % unit;
}

char *align_up(char *address, size_t unit)
{
    return align_down(address + unit - 1, unit);
}

size_t region_extent(const struct region *region)
{
    return (region->lines - 1) * region->stride + region->line_bytes;
}

bool region_next_run(const struct region *region, struct page_run *run)
{
    if (run->next_line >= region->lines)
        return false;
    const size_t page = page_size();
    run->start = region->base + run->next_line * region->stride;
    if (region->stride - region->line_bytes < page) {
        run->end = region->base + region_extent(region);
        run->next_line = region->lines;
    } else {
        run->end = run->start + region->line_bytes;
        run->next_line++;
    }
    return true;
}

size_t region_pages(const struct region *region)
{
    const size_t page = page_size();
    size_t bytes = 0;
    for (struct page_run run = {0}; region_next_run(region, &run);)
        bytes += (size_t)(align_up(run.end, page) - align_down(run.start, page));
    return bytes / page;
}
