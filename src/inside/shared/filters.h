/*
 * A seccomp filter can kill a process for a system call that the plain run never makes, and a
 * process cannot ask what its filters forbid. So the libraries work only under filters that are
 * known to be harmless: those that the command has tried their calls under, or those that a
 * container puts on all its processes.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_FILTERS_H
#define GEMMFAULT_INSIDE_SHARED_FILTERS_H

#include <stdbool.h>
#include <stddef.h>

/* How many of the filters in force the command has found harmless. */
#define FILTERS_VARIABLE "GEMMFAULT_FILTERS"
#define FILTERS_UNKNOWN ((size_t)-1)

/* From a process's status file. It makes only calls that the loader has made already. */
size_t filters_count(const char *status_path);
/* The first call reads the filters, and so is for a constructor. */
bool filters_are_harmless(void);
/* The program is adding one. */
void filters_note_new(void);

#endif
