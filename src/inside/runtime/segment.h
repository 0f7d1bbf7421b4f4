/* A library's end of the memory that it shares with a command. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_SEGMENT_H
#define GEMMFAULT_INSIDE_RUNTIME_SEGMENT_H

#include "inside/shared/tally.h"

#include <stddef.h>

/* Maps it, if the variable names one that has that size and starts with that number. Else NULL. */
void *shared_attach(const char *variable, size_t bytes, uint64_t magic);
/*
 * How many places of a table in it this process is to use. Under a small limit on address space
 * that is only the first few, and the others are unmapped.
 */
size_t shared_places(void *table, size_t places, size_t place_bytes);

/* NULL unless a fix command is listening. */
extern struct tally *tally __attribute__((visibility("hidden")));

void tally_attach(void);

#endif
