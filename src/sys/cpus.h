/* Sets of CPUs, as in "0-3,8", and placing threads on them. */
#ifndef GEMMFAULT_SYS_CPUS_H
#define GEMMFAULT_SYS_CPUS_H

#include "base/error.h"

#include <sched.h>
#include <stddef.h>

bool cpus_parse(const char *list, cpu_set_t *set);
/* How many CPUs a list names; 0 if it is malformed or NULL. */
size_t cpus_in_list(const char *list);

/* Those that the calling thread may run on. */
cpu_set_t cpus_allowed(void);
size_t cpus_usable(void);
/* The CPU at a position in a set, wrapping around. */
size_t cpus_nth(const cpu_set_t *set, size_t position);
/* Confines the calling thread, and the threads it goes on to start, to exactly this list. */
bool cpus_confine(const char *list, struct error *error);
bool cpus_pin(size_t cpu);

#endif
