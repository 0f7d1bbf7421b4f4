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
/* After a recycled block was wasted, requests are refused one: four times as many as last time. */
void habit_distrust(const struct request *request);
bool habit_is_distrusted(const struct request *request);

/* Whether a block of just that size was among the last hundred or so to be freed. */
bool size_was_freed(size_t size);
/*
 * Whether the last few that were freed of about that size were each a little larger than the last.
 */
bool sizes_are_growing(const struct request *request);

/* Whether most of the blocks that the allocator has lately supplied were resident already. */
bool allocator_is_coping(void);
void allocator_note_block(bool was_resident);

/* From a sample of the pages, 0 to 1. It is safe at any address. */
double resident_share(char *start, size_t bytes);
/*
 * Whether nearly all of a sample of the pages hold something other than zeroes. Residence cannot
 * tell that of memory that was only read, that we cleared, or that is in huge pages.
 */
bool is_written_throughout(char *start, size_t bytes);
/* Puts marks in a block whose contents mean nothing. */
void plant_marks(char *start, size_t bytes);
/*
 * The share of a sample that still holds zeroes, or else those marks; negative if it cannot be
 * read. It reads through the kernel, so the block may be in use, and be unmapped at any time.
 */
double unwritten_share(char *start, size_t bytes, bool zeroes);

/*
 * As a block is freed: updates its `resident`, and the habit of its size, and clears
 * `worth_keeping` if it was left nearly empty.
 */
void evidence_examine(struct block *block);

#endif
