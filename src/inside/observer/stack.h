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
    bool importing; /* Python's import machinery is in it. */
};

/* NULL unless a trace command is listening. */
extern struct site_ledger *ledger __attribute__((visibility("hidden")));

void entries_attach(void);

/* Its slot, or 0 if there is no room. */
uint32_t entry_text(const char *text);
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

/* Adds up to `most` frames outside this library, and stops at the object that holds `boundary`. */
void native_frames(struct stack *stack, size_t most, uintptr_t boundary);
/* After a library was unloaded. */
void native_forget(void);

/*
 * python.c: The Python frames of this thread, read in place: they stand still while it is in C,
 * with or without the GIL. Nothing here allocates.
 */

/* An address in the interpreter's code if this thread is running Python that can be read; else 0.
 */
uintptr_t python_interpreter(void);
/* Adds frames until the stack has `most`. The innermost that is the user's own is always among
 * them. */
void python_frames(struct stack *stack, size_t most);

#endif
