/*
 * A *prefault* makes the pages of a region resident before the BLAS writes them. One that
 * `keeps_contents` changes no byte, even while other threads write. All of this runs inside users'
 * programs too, so it needs libc alone and reports an errno.
 */
#ifndef GEMMFAULT_PREFAULT_PREFAULT_H
#define GEMMFAULT_PREFAULT_PREFAULT_H

#include "sys/bare/region.h"

struct prefault {
    const char *name;
    bool keeps_contents;
    /* Returns 0 or the kernel's error. NULL for `none`. */
    int (*apply)(const struct region *region, size_t threads);
};

extern const struct prefault prefault_memset, prefault_touch, prefault_populate, prefault_parallel,
    prefault_guarded;

/* NULL past the last. */
const char *prefault_name(size_t index);
/* NULL if there is none of that name. */
const struct prefault *prefault_find(const char *name);

/* As `parallel`, in huge pages from Linux 6.1 on. Unlike advice, it leaves nothing on the mapping.
 */
int prefault_in_huge_pages(const struct region *region, size_t threads);

/* To be called before an OpenMP runtime can bind this thread, so that helpers have all the CPUs. */
void prefault_note_cpus(void);

/* One content-keeping write to each page of a range, inside the range. */
void touch_pages(char *start, const char *end);
/* Has the kernel do the same. Returns 0, ENOSYS before Linux 5.14, or the kernel's error. */
int populate_pages(char *start, char *end);

#endif
