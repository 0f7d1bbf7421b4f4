/*
 * All the descendants of a process, whatever group or session they have moved to, as /proc shows
 * them. It must be a subreaper for orphans to count. Without /proc, its process group stands in.
 */
#ifndef GEMMFAULT_CHILD_FAMILY_H
#define GEMMFAULT_CHILD_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>

void family_signal(pid_t root, int number);
/* Stops them, and any that they start meanwhile. */
void family_stop(pid_t root);
/* Whether their resident memory is more than that, with a shared page counted once. */
bool family_exceeds(pid_t root, double bytes);
bool family_has_stopped_member(pid_t root);
/* False if the process is stopped, or nothing can be learnt. */
bool process_has_resumed(pid_t process);
/* Stops this process by that signal, even if it is blocked, until someone continues it. */
void stop_self(int number);

#endif
