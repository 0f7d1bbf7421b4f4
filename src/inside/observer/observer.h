/*
 * The observer follows large *blocks*. At each *look* it counts a block's absent pages, and adds
 * those that have come in since to the *stack* that allocated it. A fault is a *refault* as far as
 * the process has returned memory before. It never changes a call or a byte.
 *
 * The wrappers of malloc and mmap report to these functions, which do nothing unless a trace is
 * listening. One lock guards the rest of the library; nothing that holds it waits for another, and
 * if one holder keeps it for seconds, observing ends.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_OBSERVER_H
#define GEMMFAULT_INSIDE_OBSERVER_OBSERVER_H

#include "inside/runtime/runtime.h"
#include "inside/shared/site_ledger.h"

#include <stddef.h>

/* From before an allocation until after it. */
struct observation {
    uint32_t weight; /* 0 if it is passed over. */
    enum block_kind kind;
    size_t bytes;
    size_t settled; /* Bytes at its start that are known to be resident. */
    bool counts_faults;
    uint64_t faults;
};

/* Every call must be followed by observer_after(). `touches` says that the allocator may fault. */
struct observation observer_before(size_t bytes, enum block_kind kind, bool touches);
/* `start` is NULL if it failed. Returns `start`. */
void *observer_after(const struct observation *observation, void *start);

/* For one small block in every so many bytes. Returns `start`. */
enum { SMALL_STEP_BYTES = 256 << 10 };
void *observer_after_small(void *start, size_t bytes);
/* The program is about to map that much of a file. */
void observer_note_file(int file, size_t bytes);

struct freed_block {
    char *start;
    size_t bytes, resident;
    size_t passed_over; /* The bytes of the other blocks that it stands for in the sample. */
};

/* `new_bytes` is 0 for a free. A block that is only resized needs just the first of these two. */
struct freed_block observer_before_free(void *start, size_t new_bytes);
void observer_after_free(const struct freed_block *freed_block);
/* These two come before the call. The first returns whether any of it was being followed. */
bool observer_unmap(void *start, size_t bytes, bool moving);
void observer_discard(void *start, size_t bytes);

/* Whether code belongs to an allocator, whose blocks are seen one by one and not as mappings. */
bool observer_is_allocator(const void *code);
void observer_note_yield(void);
void observer_before_unloading(void);
void observer_after_unloading(void);
void observer_finish(void);

/* What the program itself can call, through include/ and the Python package. */

/* Returns the region's number, or 0 if it has none, or -1 if it is not counted at all. */
EXPORTED int gemmfault_observe_begin(const char *name, size_t length);
/* In this process, between a region's beginning and its end. */
struct entry_bytes {
    size_t faulted, refaulted;
};
/* Ends that region, or without a number the thread's latest. `bytes` may be NULL. */
EXPORTED void gemmfault_observe_end(int number, struct entry_bytes *bytes);
/* As a struct ledger_cell has them. */
EXPORTED void gemmfault_observe_cell(const char *file, const char *text, size_t length);
/* questions.c: Waits for the command's answer, and returns its length; 0 if there is none. */
EXPORTED size_t gemmfault_observe_report(int region, char *text, size_t room);

#endif
