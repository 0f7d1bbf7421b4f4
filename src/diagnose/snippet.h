/* The lines that apply a remedy in a user's own program. */
#ifndef GEMMFAULT_DIAGNOSE_SNIPPET_H
#define GEMMFAULT_DIAGNOSE_SNIPPET_H

#include "blas/shape.h"

/*
 * Sets `c` (statements that leave the output in `char *c`), `numpy` (the same for `a` and `b`),
 * `prefix` (words to put before the program) and `fix` (options of gemmfault fix, or null).
 */
void snippets_add(json_t *remedy, const json_t *row, const json_t *given, const json_t *machine);

#endif
