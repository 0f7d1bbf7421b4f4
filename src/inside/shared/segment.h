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
struct program_counts {
    _Atomic uint64_t loaded;   /* That loaded the hooks, and reached the shared memory. */
    _Atomic uint64_t started;  /* By those; the first was started by the command. */
    _Atomic uint64_t filtered; /* That added a seccomp filter, and so were left alone. */
};

/* What all the processes of a program count for the last line of the fix command. */

#define TALLY_VARIABLE "GEMMFAULT_TALLY"
#define TALLY_MAGIC UINT64_C(0x32796c6c61746667)

/* Why a process did not recycle. */
enum abstention {
    DID_NOT_ABSTAIN,
    ABSTAINED_AS_TOLD,
    ABSTAINED_SANITIZER,
    ABSTAINED_OTHER_ALLOCATOR,
    ABSTAINED_STRICT_OVERCOMMIT,
    ABSTAINED_CALL_REFUSED,
};

struct tally {
    uint64_t magic;
    struct program_counts program_counts;
    _Atomic enum abstention abstention;
    _Atomic uint64_t recycled_blocks, recycled_bytes, small_bytes, huge_bytes;
    /* Of the mapped blocks that were freed. */
    _Atomic uint64_t sparse_blocks, kept_blocks, unkept_blocks;
    _Atomic uint64_t large_outputs, prepared_outputs;
};

#endif
