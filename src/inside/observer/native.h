/*
 * The native frames of this thread. libgcc's unwinder will not do inside malloc: it can take the
 * loader's lock, and it crashes on wrong tables. Under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_NATIVE_H
#define GEMMFAULT_INSIDE_OBSERVER_NATIVE_H

#include "inside/observer/entry.h"

/* Adds up to `most` frames outside this library, and stops at the object that holds `boundary`. */
void native_frames(struct stack *stack, size_t most, uintptr_t boundary);
/* After a library was unloaded. */
void native_forget(void);

#endif
