/* Threads that start their work together. */
#ifndef GEMMFAULT_SYS_TEAM_H
#define GEMMFAULT_SYS_TEAM_H

#include "base/error.h"

#include <stddef.h>

/*
 * Runs work(context, 0) on the calling thread and work(context, i) on `count` - 1 new ones, once
 * all are running. With `pinned`, member i has the i-th usable CPU, wrapping around. If a thread
 * cannot be started, no work is done.
 */
bool team_run(size_t count, bool pinned, void (*work)(void *context, size_t member), void *context,
              struct error *error);

/* Address space for each member's stack. */
enum { TEAM_STACK_BYTES = 2 << 20 };

#endif
