/*
 * All the descendants of a process, whatever group or session they have moved to, as /proc shows
 * them. It must be a subreaper for orphans to count. Without /proc, its process group stands in.
 */
#ifndef GEMMFAULT_CHILD_FAMILY_H
#define GEMMFAULT_CHILD_FAMILY_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

struct process_counts {
    double faults, major_faults, user_seconds, system_seconds;
};

struct process {
    pid_t id, parent;
    int threads;
    char state, name[16];
    double start_seconds; /* Since the boot. */
    double resident_bytes;
    struct process_counts own, reaped; /* The second, of the children that it has waited for. */
};

struct family {
    bool known;
    struct process *members;
    size_t count;
};

bool process_read(pid_t id, struct process *process);
bool process_read_first_thread(pid_t id, struct process *thread);
/* A new array of its command line. */
json_t *process_words(pid_t id);

/* Without the root. The caller frees the members. */
struct family family_of(pid_t root);
size_t family_signal(pid_t root, int number); /* Returns how many were running. */
/* Stops them, and any that they start meanwhile. */
void family_stop(pid_t root);
/* Whether their resident memory is more than that, with a shared page counted once. */
bool family_exceeds(pid_t root, double bytes);
bool family_has_stopped_member(pid_t root);
/* False if the process is stopped, or nothing can be learnt. */
bool process_has_resumed(pid_t id);
/* Stops this process by that signal, even if it is blocked, until someone continues it. */
void stop_self(int number);

#endif
