/* How the BLAS hooks tell the library that records sites of a call, if that is loaded too. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_CALLER_H
#define GEMMFAULT_INSIDE_RUNTIME_CALLER_H

#include <stdint.h>

/* `shape` is the place of its entry among the ledger's measured ones. */
void gemmfault_note_call(uint32_t shape, const void *output);

#endif
