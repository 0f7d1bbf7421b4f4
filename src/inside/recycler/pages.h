/*
 * What is done to the pages of one block. Those that change its contents are for a block that the
 * caller holds, and are called outside the lock: they take long, and MPI's hooks take locks too.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_PAGES_H
#define GEMMFAULT_INSIDE_RECYCLER_PAGES_H

#include "inside/recycler/table.h"

/* The whole pages, or whole huge pages, within some bytes. */
struct span {
    char *start;
    size_t bytes;
};

struct span pages_within(char *start, size_t bytes, size_t unit);

/* Each leaves zeros. This one writes every byte. */
void pages_overwrite(char *start, size_t bytes);
/* This makes no system call, and writes no page that has only zeros. */
void pages_zero(char *start, size_t bytes);
/* This gives the pages back. */
void pages_drop(char *start, size_t bytes);
/* This neither adds a page nor takes one. */
void pages_clear(char *start, size_t bytes);
/* In whole pages. If that cannot be had, all of them. */
size_t pages_resident(char *start, size_t bytes);

/* Lets the kernel take them, without swapping, until they are written. Returns the bytes marked. */
size_t pages_mark(struct span span);
/* Whether marked pages of a block in use can be made to go, with nothing else pushed to swap. */
bool pages_can_page_out(void);
/* Puts them in huge pages, for as long as those come quickly. Returns the part that it did. */
enum span_owner { OF_HEAP, OF_NEW_BLOCK, OF_KEPT_BLOCK };
struct span pages_make_huge(struct span span, enum span_owner owner);
/* False for a while after huge pages have been refused, or were slower to get than small ones. */
bool pages_come_quickly(void);
/* Whether pages_take_back() works on huge pages. */
bool pages_split_frees_zeros(void);

/* These need the lock. None but pages_clear_samples() changes a byte, at whatever address. */

/* The size of the huge pages that pages_make_huge() can make, or 0. */
size_t pages_huge_size(size_t headroom);
/* Sets `resident` and `whole`. Pages that were only read, or are shared with a child, do not count.
 */
bool pages_count(struct block *block);
/* The share of a sample that holds more than zeros; 0 if that is very small, or cannot be read. */
double pages_written_share(const struct block *block);
/* For a block that keeps its old contents, so that a sample can still tell. It needs no lock. */
void pages_clear_samples(const struct block *block);
/* Frees what has not been written of a block in use, beyond its firm part. */
void pages_take_back(const struct block *block);

#endif
