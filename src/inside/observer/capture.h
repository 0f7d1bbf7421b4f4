/* Where this thread is now, as an entry of the ledger. Under the observer's lock. */
#ifndef GEMMFAULT_INSIDE_OBSERVER_CAPTURE_H
#define GEMMFAULT_INSIDE_OBSERVER_CAPTURE_H

#include "inside/observer/entry.h"

struct ledger_stack *capture_stack(enum block_kind kind);
/* To be called as a process starts, and in a child that it forks. */
void capture_start(bool forked);

#endif
