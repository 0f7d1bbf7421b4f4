/*
 * Runs a user's program as if this process were not in between. Signals and stops pass through,
 * and what the program leaves running is left running.
 */
#ifndef GEMMFAULT_CHILD_RELAY_H
#define GEMMFAULT_CHILD_RELAY_H

#include "child/child.h"

/*
 * The child's words must be the end of this process's own command line.
 * Returns when the child has ended, or false if no process could be made. This process gives up all
 * its inherited files but standard error, and keeps all signals blocked, so that neither a second
 * Ctrl-C nor a closed pipe can cost it the child's status.
 */
bool relay_run(const struct child *child, struct ending *ending, struct error *error);

#endif
