/*
 * Which of this process's pages are in memory. A page is *resident* if a read of it would not
 * fault, and *fresh* if a write would. The shared page of zeros is both.
 */
#ifndef GEMMFAULT_SYS_BARE_RESIDENCY_H
#define GEMMFAULT_SYS_BARE_RESIDENCY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For whole pages: a byte for each, whose lowest bit is set if it is resident. */
bool residency_read(char *start, size_t bytes, unsigned char *pages);

enum page_state { PAGE_UNMAPPED, PAGE_ABSENT, PAGE_RESIDENT };
enum page_state residency_of_page(char *address);

/* Of the pages with those addresses. */
double residency_fresh_share(char *const *addresses, size_t count);

/* The last two spare the stack, and so are for one thread at a time. */

#define RESIDENCY_UNKNOWN SIZE_MAX
/* Of the pages that start in the range, so that neighbours share none. A vast one is sampled. */
size_t residency_absent_bytes(char *start, size_t bytes);
/* The bytes in whole pages of this process's alone, and how many of them come before any gap. */
bool residency_owned(char *start, size_t bytes, size_t *total, size_t *leading);

#endif
