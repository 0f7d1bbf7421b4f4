/*
 * The memory that the program would be using without the recycler: its resident size less what is
 * kept idle. There is no thread to watch that, so the figures are those of the last look.
 */
#ifndef GEMMFAULT_RECYCLE_USAGE_H
#define GEMMFAULT_RECYCLE_USAGE_H

#include "recycle/block.h"

#include <stdatomic.h>

struct usage {
    _Atomic size_t own_bytes, own_peak_bytes;
    _Atomic size_t upcoming_bytes; /* Mapped lately, and not yet touched. */
    _Atomic size_t address_room;   /* For the shelf; SIZE_MAX if no limit is set. */
    _Atomic int64_t looked_ns;
};

extern struct usage usage __attribute__((visibility("hidden")));

/*
 * Takes 10 microseconds. To `forgive` is to stop expecting that what is untouched will be touched.
 */
void usage_look(bool forgive);
/* Resident for the recycler's sake: on the shelf, and as slack. Always current. */
size_t usage_idle_bytes(void);
/* To be called when that has risen. */
void usage_note_idle(void);
/* In the child, where a thread that was in the middle of a look is gone. */
void usage_after_fork(void);

#endif
