/*
 * One block's faults, from the pages that are absent as it is allocated and at later looks. Under
 * the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_BLOCK_H
#define GEMMFAULT_INSIDE_OBSERVER_BLOCK_H

#include "inside/observer/entry.h"

struct block {
    char *start;
    size_t bytes;
    uint32_t weight;
    enum block_kind kind;
    size_t settled; /* Bytes at its start that need no look, since it grew from them. */
    struct ledger_stack *stack;
    size_t absent;  /* At the last look. */
    size_t claim;   /* On memory that went back: what may yet be a refault. */
    size_t lent;    /* The part of that which others can have if it is not used here. */
    size_t pending; /* Its part of the stack's pending_bytes. */
    size_t refaulted;
    int64_t looked_ns;
    /* If it is one of the sample: its thread, and the faults before it. */
    const void *thread;
    uint64_t thread_faults, process_faults;
};

/*
 * `block` has its first five members, and `faulted` is what the allocator touched as it made it.
 * False if it is resident, and so not worth following.
 */
bool block_begin(struct block *block, size_t faulted);
/* Records what has faulted since the last look. */
void block_look(struct block *block);
/* The same at its end. Returns how much of it is resident. */
size_t block_end(struct block *block, bool recyclable);
/* Before all but that part of it is unmapped. */
void block_shrink(struct block *block, char *start, size_t bytes);
/* Before the program gives a part back to the kernel, and keeps the addresses. */
void block_discard(struct block *block, char *start, size_t bytes);
/* In a forked child. */
void blocks_start_afresh(void);

#endif
