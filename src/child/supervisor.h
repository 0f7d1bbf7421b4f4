/*
 * Runs a child that is being measured, a trial or a user's program, to its end. Limits, interrupts
 * and Ctrl-Z reach all its descendants, and none outlives it. They are asked before being killed.
 */
#ifndef GEMMFAULT_CHILD_SUPERVISOR_H
#define GEMMFAULT_CHILD_SUPERVISOR_H

#include "child/child.h"

/* Where a child that is asked for a reply writes it. */
enum { REPLY_FILE = 3 };
#define OUTPUT_BYTES_MOST 0x1p32

struct terms {
    int input;  /* -1 for this process's own. */
    int output; /* -1 to treat it as standard error, of which only the end is kept. */
    double timeout, memory_cap; /* NaN for none. */
    bool expendable;            /* Not worth finishing once a pause has spoilt its timing. */
    char **reply;               /* If not NULL, gets a text to free, which may be NULL. */
};

/* True if the child exited with status 0 and within its terms. */
bool supervise(const struct child *child, const struct terms *terms, struct ending *ending,
               struct error *error);

/* From here on SIGINT, SIGTERM and SIGHUP end the current child and are only noted. */
void interrupts_defer(void);
/* The signal that came, or 0. */
int interrupt_received(void);
/* Returns the same, and lets children run again until it is restored or another comes. */
int interrupt_set_aside(void);
void interrupt_restore(int number);
/* How often this process was stopped and continued while a child ran. */
unsigned supervisor_pauses(void);
/* How long it has been stopped by Ctrl-Z while a child ran. */
double supervisor_paused_seconds(void);

#endif
