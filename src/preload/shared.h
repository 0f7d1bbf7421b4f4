/*
 * Memory that a command shares with every process of a program. It is a System V segment, whose
 * number is in the environment: unlike a path in /proc, that reaches into a user namespace.
 */
#ifndef GEMMFAULT_PRELOAD_SHARED_H
#define GEMMFAULT_PRELOAD_SHARED_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* What the hooks count of the programs of a run, so that the command knows if it has missed any. */
struct attendance {
    _Atomic uint64_t loaded;   /* That loaded the hooks, and reached the shared memory. */
    _Atomic uint64_t started;  /* By those; the first was started by the command. */
    _Atomic uint64_t filtered; /* That added a seccomp filter, and so were left alone. */
};

/* Maps it, if the variable names one that has that size and starts with that number. Else NULL. */
void *shared_attach(const char *variable, size_t bytes, uint64_t magic);
/*
 * How many places of a table in it this process is to use. Under a small limit on address space
 * that is only the first few, and the others are unmapped.
 */
size_t shared_places(void *table, size_t places, size_t place_bytes);

#endif
