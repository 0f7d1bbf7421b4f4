/*
 * The memory that this process has used, freed and given back to the kernel, which is what makes a
 * later fault a refault. Under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_RETURNED_H
#define GEMMFAULT_INSIDE_OBSERVER_RETURNED_H

#include <stddef.h>

/* Takes up to that much of what is known to have gone back, and returns how much. */
size_t returned_take(size_t bytes);
void returned_add(size_t bytes);
/*
 * After a block with that much resident has been freed. It has gone back at once, or else it is in
 * a heap, which gives back its end later and then grows over the same addresses again.
 */
void returned_note_free(char *start, size_t bytes, size_t resident);
/* How many bytes at the start of a range were used before. */
size_t returned_used_before(const char *start, size_t bytes);

/* In a forked child. */
void returned_forget(void);

#endif
