/*
 * Where this thread is now, as an entry in the ledger of sites. All is under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_STACK_H
#define GEMMFAULT_INSIDE_OBSERVER_STACK_H

#include "inside/shared/site_ledger.h"

#include <stddef.h>

struct stack {
    size_t depth;
    struct ledger_frame frames[FRAMES_MOST];
    size_t most;    /* Frames that it is to have. */
    bool has_own;   /* An interpreter has added one of the user's. */
    bool importing; /* Python's import machinery is in it. */
};

/*
 * Adds an interpreter's frame, and tells whether there is room for more. A deep stack keeps its
 * innermost frames, the user's innermost, and a few on either side of that.
 */
bool stack_add(struct stack *stack, struct ledger_frame frame, bool own);
/* Of a stack that has `most` frames, one of the last `window` gives way: the innermost. */
void stack_slide(struct stack *stack, struct ledger_frame frame, size_t most, size_t window);

/* NULL unless a trace command is listening. */
extern struct site_ledger *ledger __attribute__((visibility("hidden")));

void entries_attach(void);

/* Never 0. */
uint64_t hash_of_bytes(const char *start, size_t bytes);
/* Its slot, or 0 if there is no room. */
uint16_t entry_text(const char *text);
/* The same for the text that stands for a copy of an image. Accepts NULL. */
uint16_t entry_image(const void *image, size_t bytes);
/* Whether new stacks should be kept short, so that a flood of them leaves room for other sites. */
bool entries_are_crowded(void);
/* Never NULL. */
struct ledger_stack *entry_stack(const struct stack *stack, enum block_kind kind);
void entry_link(uint32_t shape, const struct ledger_stack *stack);

/* The entry for this thread's own stack. */
struct ledger_stack *capture_stack(enum block_kind kind);
/* To be called as a process starts, and in a child that it forks. */
void capture_start(bool forked);

/*
 * native.c: The native frames of this thread. libgcc's unwinder will not do inside malloc: it can
 * take the loader's lock, and it crashes on wrong tables.
 */

/* Adds the frames outside this library, up to the interpreter that it returns; or NULL. */
const struct runtime *native_frames(struct stack *stack);
/* After a library was unloaded. */
void native_forget(void);

#endif
