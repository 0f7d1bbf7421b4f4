/*
 * A *region* is the memory that a matrix occupies, and a *page run* a part of it with no page of
 * gap.
 *
 * Like all in a folder named bare, this runs inside users' programs too: it needs libc alone,
 * allocates nothing, and never exits.
 */
#ifndef GEMMFAULT_SYS_BARE_REGION_H
#define GEMMFAULT_SYS_BARE_REGION_H

#include <stdbool.h>
#include <stddef.h>

/* `lines` lines of `line_bytes`, which start `stride` bytes apart. */
struct region {
    char *base;
    size_t lines;
    size_t line_bytes;
    size_t stride;
};

/* Bytes of a region, from its first in a page to its last, with no whole page of gap between. */
struct page_run {
    char *start;
    char *end;
    size_t next_line;
};

size_t page_size(void);
/* Of a transparent huge page; 0 if the kernel has none. */
size_t huge_page_size(void);
/* Which processes the system lets have them. */
enum huge_mode { HUGE_NEVER, HUGE_IF_ADVISED, HUGE_ALWAYS };
enum huge_mode huge_pages_mode(void);
static inline bool huge_pages_are_enabled(void)
{
    return huge_pages_mode() != HUGE_NEVER;
}

char *align_down(char *address, size_t unit);
char *align_up(char *address, size_t unit);

/* From the first byte to the last, gaps included. */
size_t region_extent(const struct region *region);
/* Steps through the runs, starting from a zeroed one. No two runs share a page. */
bool region_next_run(const struct region *region, struct page_run *run);
/* The base pages that hold an element. */
size_t region_pages(const struct region *region);

/* A byte of the middle line, which lies on the diagonal of a square. */
static inline char *region_middle(const struct region *region)
{
    return region->base + region->lines / 2 * region->stride + region->line_bytes / 2;
}

/* A difference that stops at 0. */
static inline size_t less(size_t from, size_t amount)
{
    return from > amount ? from - amount : 0;
}

static inline size_t smaller(size_t first, size_t second)
{
    return first < second ? first : second;
}

static inline size_t larger(size_t first, size_t second)
{
    return first > second ? first : second;
}

#endif
