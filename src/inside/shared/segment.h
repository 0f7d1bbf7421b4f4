/*
 * Memory that a command shares with every process of a program. It is a System V segment, whose
 * number is in the environment: unlike a path in /proc, that reaches into a user namespace.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_SEGMENT_H
#define GEMMFAULT_INSIDE_SHARED_SEGMENT_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* What the hooks count of the programs of a run, so that the command knows if it has missed any. */
struct attendance {
    _Atomic uint64_t loaded;   /* That loaded the hooks, and reached the shared memory. */
    _Atomic uint64_t started;  /* By those; the first was started by the command. */
    _Atomic uint64_t filtered; /* That added a seccomp filter, and so were left alone. */
};

#endif
