/* Prepares an output before the BLAS writes it, and never changes a byte. */
#ifndef GEMMFAULT_INSIDE_HOOKS_PREPARE_H
#define GEMMFAULT_INSIDE_HOOKS_PREPARE_H

#include "inside/hooks/call.h"

/* Reads its settings. Returns the bytes from which an output is of interest, or infinity. */
double fix_start(bool tracing);
void fix_prepare(const struct call *call, const struct binding *binding);
void fix_note_unhooked(const char *library, const char *symbol, enum unhooked why);

#endif
