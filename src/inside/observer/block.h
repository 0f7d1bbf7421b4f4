/*
 * The faults of blocks, from the pages that are absent as each is allocated and at later looks. All
 * but live_may_hold() and pace_weight() is under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_BLOCK_H
#define GEMMFAULT_INSIDE_OBSERVER_BLOCK_H

#include "inside/observer/observer.h"
#include "inside/observer/stack.h"

#include <stddef.h>
#include <stdint.h>

struct observed_block {
    char *start;
    size_t bytes;
    uint32_t weight;
    enum block_kind kind;
    size_t settled; /* Bytes at its start that need no look, since it grew from them. */
    struct ledger_stack *stack;
    size_t absent;        /* At the last look. */
    size_t refault_most;  /* Of the absent bytes, how many would be refaults. */
    size_t from_returned; /* The part of those from returned_take(), which goes back if unused. */
    size_t pending;       /* Its part of the stack's pending_bytes. */
    size_t refaulted;
    size_t freed_before; /* How much of it can be a refault for a region. See regions.c, below. */
    bool is_later;       /* Its stack has had a block before, in this process. */
    bool passes_holes;   /* Its heap grew for it, though much freed memory lay unused there. */
    int64_t looked_ns;
    /* If it is one of the sample: its thread, and the faults before it. */
    const void *thread;
    uint64_t thread_faults, process_faults;
};

/*
 * `block` has its first five members, and `faulted` is what the allocator touched as it made it.
 * False if it is resident, and so not worth following.
 */
bool block_begin(struct observed_block *block, size_t faulted);
/* Records what has faulted since the last look. */
void block_look(struct observed_block *block);
/* Only that, without concluding that a block which has not faulted is a reserve. */
size_t block_count_faults(struct observed_block *block);
/* The same at its end. Returns how much of it is resident. */
size_t block_end(struct observed_block *block, bool recyclable);
/* Before all but that part of it is unmapped. */
void block_shrink(struct observed_block *block, char *start, size_t bytes);
/* Before the program gives a part back to the kernel, and keeps the addresses. */
void block_discard(struct observed_block *block, char *start, size_t bytes);
void block_count(struct ledger_stack *stack, size_t bytes, uint32_t weight);
/* A range has been filled with small blocks since then, and had no pages before. */
void block_note_small(struct ledger_stack *stack, char *start, size_t bytes, int64_t since_ns);
/* In a forked child. */
void blocks_start_afresh(void);
void blocks_forget_freed(void);

/* The blocks in use that are being followed, by address.  */

enum { LIVE_FILTER_BITS = 17 };

extern _Atomic uint8_t live_filter[1 << LIVE_FILTER_BITS] __attribute__((visibility("hidden")));

static inline _Atomic uint8_t *live_count(const void *start)
{
    return &live_filter[(uintptr_t)start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LIVE_FILTER_BITS)];
}

/* All that most frees cost. */
static inline bool live_may_hold(const void *start)
{
    return atomic_load_explicit(live_count(start), memory_order_relaxed) != 0;
}

/* Blocks that it overlaps were freed unseen, and are dropped. If there are too many, others end. */
void live_add(const struct observed_block *block);
/* The first that overlaps a range, or NULL. Valid until the next change. */
struct observed_block *live_find(const void *start, size_t bytes);
void live_remove(struct observed_block *block);
/* Now and then looks at the older ones, so that a program that is killed loses little. */
void live_review(void);
void live_count_all(void);
/* As an outermost region is first entered. */
void live_forget_freed(void);
/* As the process ends, or without a look in a forked child. */
void live_clear(bool ending);

/*
 * returned.c: The memory that this process has used, freed and given back to the kernel, which is
 * what makes a later fault a refault.
 */

/* Takes up to that much of what is known to have gone back, and returns how much. */
size_t returned_take(size_t bytes);
void returned_add(size_t bytes);
/*
 * After a block with that much resident has been freed. It has gone back at once, or else it is in
 * a heap, which gives back its end later and then grows over the same addresses again.
 */
void returned_note_free(char *start, size_t bytes, size_t resident, size_t passed_over);
/* `passed_over` bytes beside it are in blocks that were left out of the sample. */
void returned_note_used(const char *start, size_t bytes, size_t passed_over);
/* A new block has taken that much of what was freed. Does its heap still have large holes? */
bool returned_leaves_holes(const char *start, size_t reused);
/* How many bytes at the start of a range were used before. */
size_t returned_used_before(const char *start, size_t bytes);

/* In a forked child. */
void returned_forget(void);

/*
 * regions.c: A *region* is a time that the program has named. Whatever any of its threads does then
 * counts for every region that is open. A region is blamed only for refaults of memory that was
 * freed since an outermost region was last entered for the first time, so that a test does not
 * answer for the one before.
 */

struct region_counts {
    uint64_t blocks, faulted, refaulted, import_faults;
};

void regions_attach(void);
/* These two are gemmfault_observe_begin() and gemmfault_observe_end(). */
int regions_begin(const char *name, size_t length);
void regions_end(int number, struct entry_bytes *bytes);
bool regions_are_open(void);
void regions_add(const struct ledger_stack *stack, struct region_counts counts);
/* Brings their times, and the kernel's counts, up to date. */
void regions_settle(void);
/* In a forked child. */
void regions_inherit(void);

/*
 * pace.c: Keeps the looks at blocks within about a hundredth of the run for each of four ranges of
 * size, by passing over more blocks as looks grow dear.
 */

/* How many blocks this one stands for, or 0 if it is to be passed over. */
uint32_t pace_weight(size_t bytes);
/* A sample would give a block's weight to whichever region it fell in. */
void pace_stop_sampling(void);
/* After a look that began then, at a block of that weight. */
void pace_note_look(size_t bytes, uint32_t weight, int64_t start_ns);

#endif
