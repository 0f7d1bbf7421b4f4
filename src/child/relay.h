/*
 * Runs a user's program as if this process were not in between. Signals and stops pass through,
 * and what the program leaves running is left running.
 */
#ifndef GEMMFAULT_CHILD_RELAY_H
#define GEMMFAULT_CHILD_RELAY_H

#include "child/child.h"

#include <stdint.h>

/* With one of these, orphans fall to this process for as long as it lives, so that they count. */
struct relay_observer {
    /* `helper` is a child of the relay's own. */
    void (*started)(void *context, pid_t child, pid_t helper, int64_t start_ns);
    /* The child has ended, or an orphan has. */
    void (*reaped)(void *context, const struct rusage *usage);
    void *context;
};

/*
 * The observer may be NULL. The child's words must be the end of this process's own command line.
 * Returns when the child has ended, or false if no process could be made. This process gives up all
 * its inherited files but standard error, and keeps all signals blocked, so that neither a second
 * Ctrl-C nor a closed pipe can cost it the child's status.
 */
bool relay_run(const struct child *child, const struct relay_observer *observer,
               struct ending *ending, struct error *error);

#endif
