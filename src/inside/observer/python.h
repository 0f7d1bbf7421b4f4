/*
 * The Python frames of this thread, read in place: they stand still while it is in C, with or
 * without the GIL. Nothing here allocates. Under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_PYTHON_H
#define GEMMFAULT_INSIDE_OBSERVER_PYTHON_H

#include "inside/observer/entry.h"

/* An address in the interpreter's code if this thread is running Python that can be read; else 0.
 */
uintptr_t python_interpreter(void);
/* Adds frames until the stack has `most`. The innermost that is the user's own is always among
 * them. */
void python_frames(struct stack *stack, size_t most);

#endif
