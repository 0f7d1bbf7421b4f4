/* What the program has been seen to do with blocks of each size, and the looks that tell. */
#ifndef GEMMFAULT_RECYCLE_EVIDENCE_H
#define GEMMFAULT_RECYCLE_EVIDENCE_H

#include "recycle/block.h"

enum fill { FILL_UNKNOWN, FILL_SPARSE, FILL_PARTLY, FILL_WHOLE };

/* Of the last block of about that size, with calloc's apart from the others. */
enum fill habit_fill(const struct request *request);
void habit_note_fill(const struct request *request, enum fill fill);
/* Whether following a block came to anything. After many that did not, fewer are followed. */
void habit_note_gain(const struct request *request, bool gained);
bool habit_wants_a_look(const struct request *request);

/* Whether most of the blocks that the allocator has lately supplied were resident already. */
bool allocator_is_coping(void);
void allocator_note_block(bool was_resident);

/* From a sample of the pages, 0 to 1. It is safe at any address. */
double resident_share(char *start, size_t bytes);
/*
 * Whether nearly all of a sample of the pages hold something other than zeroes. Residence cannot
 * tell that of memory that was only read, that we cleared, or that is in huge pages. Unless the
 * caller `owns` the memory it may be unmapped at any time, and is read through the kernel.
 */
bool is_written_throughout(char *start, size_t bytes, bool owns);
/* As a block is freed: updates its `resident`, and the habit of its size, and clears
 * `worth_keeping` if it was left nearly empty. */
void evidence_examine(struct block *block);

#endif
