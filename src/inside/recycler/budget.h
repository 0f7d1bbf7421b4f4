/*
 * Keeps the process within the headroom of the peak that the plain run would have had.
 *
 * That peak is at least the most that the resident size, less the added bytes, has ever been. The
 * *margin* is the part of the headroom that the recycler may spend. Before the program grows,
 * either the added bytes fit the margin, or the resident size after the growth fits the peak and
 * the margin together. The firm bytes of blocks in use always fit the margin, so enough can be had
 * back to make that true.
 *
 * There is no thread, so all this happens inside the program's own calls.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_BUDGET_H
#define GEMMFAULT_INSIDE_RECYCLER_BUDGET_H

#include "inside/recycler/table.h"

enum growth_kind {
    GROWTH_BLOCK,   /* A large block, or more of one. */
    GROWTH_MAPPED,  /* The same, when glibc has supplied it already. */
    GROWTH_SMALL,   /* Small blocks. */
    GROWTH_MAPPING, /* The caller may be an allocator, and hold its locks. */
};

/* All need the lock. These three let go of it meanwhile, and return false if they lose it. */

/* Gives up as much as that growth needs. */
bool budget_make_room(size_t bytes, enum growth_kind growth);
/* Gives up pages until `added_most` are left, or nothing more can go. It frees no block. */
bool budget_drain(size_t added_most);
/* Frees every kept block, and trims the heaps. */
bool budget_release_all(void);

size_t budget_headroom(void);
/* What may stay while another program starts, whose size is unknown. */
size_t budget_margin(void);
/* Whether that much new memory would cost a kept block. */
bool budget_is_tight(size_t bytes);
/* How many more bytes may be added, beside a growth by `bytes` that has been announced. */
size_t budget_room_beside(size_t bytes);
/* How many of the bytes of a block that is handed out may be firm. */
size_t budget_firm_room(size_t wanted);
/* The same for a block that is kept. */
size_t budget_unmarked_room(void);
/* Whether a block fits the address space that may be kept. */
bool budget_has_space(size_t capacity);
/* Before a block is freed, which is when the program is at a peak. */
void budget_note_free(void);
/* These need no lock. The first lets glibc keep as much ground as may be idle and unmarked. */
void budget_steer(void);
/* Whether more is added than the margin. */
bool budget_is_spent(void);
bool budget_has_address_limit(void);
/* For tests: the firm bytes fit the margin. */
bool budget_is_valid(void);

#endif
