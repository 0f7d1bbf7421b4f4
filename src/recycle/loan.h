/*
 * A recycled block is resident on the guess that it will be filled. If the program leaves it nearly
 * empty and keeps it, that memory is the recycler's doing, and must not pass for the program's own.
 */
#ifndef GEMMFAULT_RECYCLE_LOAN_H
#define GEMMFAULT_RECYCLE_LOAN_H

#include "recycle/block.h"

/* Whether a kept block may be staked on that request. */
bool loan_is_allowed(const struct request *request);
/* Readies a block for its request: clears it, or plants the marks by which writing will show. */
void loan_make(struct block *block);
/* A large block was freed, so those that were lent before have had their time to be filled. */
void loan_note_free(void);
/* Takes back, or charges to the headroom, what was lent and not written. Limits its own cost. */
void loan_audit(void);

#endif
