/*
 * Reads memory that should be there, but that wrong unwind tables or an unknown interpreter could
 * lead us away from. Under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_PEEK_H
#define GEMMFAULT_INSIDE_OBSERVER_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Forgets which pages were found readable. */
void peek_anew(void);
/* The address as a pointer, if all the bytes can be read; else NULL. */
const void *peek(uintptr_t address, size_t bytes);
/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

#endif
