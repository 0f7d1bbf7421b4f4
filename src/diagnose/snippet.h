/* The fragments of a remedy that released JSON keys hold. People get the functions of code.h. */
#ifndef GEMMFAULT_DIAGNOSE_SNIPPET_H
#define GEMMFAULT_DIAGNOSE_SNIPPET_H

#include "diagnose/reading.h"

struct snippets {
    char *c;        /* Statements that leave the output in `char *c`. */
    char *numpy;    /* The same, and the product of `a` and `b`. */
    json_t *prefix; /* Words to put before the program. */
    json_t *fix;    /* Options of gemmfault fix, or NULL if it cannot do the same. */
};

struct snippets snippets_of(const struct reading *remedy, const struct reading *given);
void snippets_free(struct snippets *snippets);

#endif
