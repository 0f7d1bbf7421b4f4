/*
 * The large blocks that the recycler follows, and the one lock over all its state.
 *
 * A block is *in use* by the program, or *kept* since the program freed it. Its *added* bytes are
 * resident only because of the recycler: all of a kept block, and what has not been seen written of
 * one that was handed out again. The *firm* part of those cannot be had back without the program's
 * help. To work on a block outside the lock, a thread takes it out of the table, and it then counts
 * as *held* until that thread puts it back or forgets it.
 *
 * The entry of a block in use is only a hint, since a free can bypass the recycler. Nothing is ever
 * done on the strength of one that could change a byte.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_TABLE_H
#define GEMMFAULT_INSIDE_RECYCLER_TABLE_H

#include "inside/runtime/runtime.h"
#include "inside/shared/thresholds.h"
#include "sys/bare/region.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct request {
    size_t size;
    uintptr_t caller;
    uint8_t size_log; /* Of the size that was first asked for, which realloc() does not change. */
    uint8_t alignment_log; /* 0 for malloc's own alignment. */
    uint8_t node;          /* Of the thread that asks. */
    bool zeroed;
};

struct block {
    char *start;
    size_t capacity;        /* Its usable size. */
    struct request request; /* The last that it served. */
    size_t resident;        /* At the last count. */
    size_t whole;           /* Bytes at its start that are known to be resident, every one. */
    size_t added, firm;
    size_t held_added, held_firm; /* What it counts for while it is out of the table. */
    size_t sampled;               /* The bytes over which samples of it are spread. */
    int64_t since_ns;             /* It was freed, or handed out, then. */
    uint8_t reuses;
    bool kept;
    bool in_heap;      /* It is the fresh part of a block from a heap, or a run of small ones. */
    bool is_mapping;   /* The program mapped it itself. */
    bool is_freed;     /* It is a hole in its heap, and has been learnt from. */
    bool recurs;       /* glibc maps this size however often it is freed. */
    bool cleared;      /* Its pages were resident when the program got it, and so prove nothing. */
    bool seen_written; /* Further samples would tell nothing new. */
    bool marked;       /* With MADV_FREE. */
    bool huge;         /* We have put it in huge pages. */
    bool advised;      /* For huge pages, by the program. */
    bool altered;      /* The program has set something on it that only munmap() would end. */
    struct block *older, *newer;
};

/* Each is in the order of arrival. A block in use with nothing added is in none. */
enum block_list { LIST_KEPT, LIST_EMPTY /* Kept, but without pages. */, LIST_ADDED, LISTS };

struct totals {
    _Atomic size_t added;      /* Of all blocks, held ones too. */
    _Atomic size_t kept_space; /* The capacity of those that are kept. */
    _Atomic size_t ground;     /* Resident at the top of heaps, beyond what the plain run has. */
    size_t kept_firm, used_firm;
};

extern struct totals totals __attribute__((visibility("hidden")));

/* After it has failed once it always does. All below, but table_may_hold(), needs the lock. */
bool table_lock(void);
void table_unlock(void);

enum { FILTER_BITS = 15 };
extern _Atomic uint8_t table_filter[1 << FILTER_BITS] __attribute__((visibility("hidden")));

static inline _Atomic uint8_t *table_count_at(const void *end)
{
    return &table_filter[(uintptr_t)end * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FILTER_BITS)];
}

/* Whether an entry may end there. It spares most frees the lock. */
static inline bool table_may_hold(const void *end)
{
    return atomic_load_explicit(table_count_at(end), memory_order_relaxed) != 0;
}

/* For a held block that now has another size, and perhaps another place. */
void block_move(struct block *block, char *start, size_t capacity);

/* The last block that overlaps a range, or NULL. */
struct block *table_find(const void *start, size_t bytes);
struct block *table_oldest(enum block_list list);
struct block *table_newest(enum block_list list);
/* Changes those two figures of a block that is in the table. */
void table_recount(struct block *entry, size_t added, size_t firm);
/* Whether a block of the program's could be put in. */
bool table_has_room(void);

void table_remove(struct block *entry);
/* Moves an entry into `block`, which is then held. */
void table_take(struct block *entry, struct block *block);
/* Has a held block count for its present `added` and `firm`. */
void table_hold(struct block *block);
/* Puts in a new or held block. Entries that it overlaps were freed unseen. False if it is full. */
bool table_put(struct block *block);
/* Ends a held block. */
void table_forget(struct block *block);

/* Before fork(), after which the pages of every block in use are shared. */
void table_note_sharing(void);
/* In the child, where the threads that held blocks are gone. */
void table_drop_held(void);
/* For tests: the order, the lists, the filter and the totals agree. */
bool table_is_valid(void);

#endif
