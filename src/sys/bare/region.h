/*
 * The memory that a matrix occupies, and the pages under it. Part of the preloaded library too,
 * so it needs libc alone and allocates nothing.
 */
#ifndef GEMMFAULT_SYS_BARE_REGION_H
#define GEMMFAULT_SYS_BARE_REGION_H

#include <stdbool.h>
#include <stddef.h>

/* `lines` runs of `line_bytes`, which start `stride` bytes apart. */
struct region {
    char *base;
    size_t lines;
    size_t line_bytes;
    size_t stride;
};

/* Bytes of a region, from its first in a page to its last, with no whole page of gap between. */
struct run {
    char *start;
    char *end;
    size_t next_line;
};

enum { SHORT_FILE_MOST = 96 };
/* The start of a small file of the running kernel. */
bool short_file_read(const char *path, char text[static SHORT_FILE_MOST]);
bool short_file_read_into(const char *path, char *text, size_t room);

/* In bytes, from /proc/self/statm. */
struct process_sizes {
    size_t mapped, resident, of_files, data;
};
bool process_sizes_read(struct process_sizes *sizes);

size_t page_size(void);
/* Of a transparent huge page; 0 if the kernel has none. */
size_t huge_page_size(void);
/* Whether the system lets a process that asks have them. */
bool huge_pages_are_enabled(void);
char *align_down(char *address, size_t unit);
char *align_up(char *address, size_t unit);

/* From the first byte to the last, gaps included. */
size_t region_extent(const struct region *region);
/* Steps through the runs, starting from a zeroed one. No two runs share a page. */
bool region_next_run(const struct region *region, struct run *run);
/* The base pages that hold an element. */
size_t region_pages(const struct region *region);

#endif
