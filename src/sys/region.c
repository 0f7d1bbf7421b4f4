#include "sys/region.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

bool short_file_read_into(const char *path, char *text, size_t room)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t length = read(file, text, room - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool short_file_read(const char *path, char text[static SHORT_FILE_MOST])
{
    return short_file_read_into(path, text, SHORT_FILE_MOST);
}

size_t page_size(void)
{
    return (size_t)getpagesize();
}

size_t huge_page_size(void)
{
    static _Atomic size_t known = SIZE_MAX;
    char text[SHORT_FILE_MOST];
    if (known == SIZE_MAX)
        known = short_file_read("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", text)
                    ? strtoul(text, NULL, 10)
                    : 0;
    return known;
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

bool region_next_run(const struct region *region, struct run *run)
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
    for (struct run run = {0}; region_next_run(region, &run);)
        bytes += (size_t)(align_up(run.end, page) - align_down(run.start, page));
    return bytes / page;
}
