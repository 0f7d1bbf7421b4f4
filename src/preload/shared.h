/* Memory that a command shares with every process of a program, under a name in the environment. */
#ifndef GEMMFAULT_PRELOAD_SHARED_H
#define GEMMFAULT_PRELOAD_SHARED_H

#include <stddef.h>
#include <stdint.h>

/* Maps it, if it has that size and starts with that number. Else NULL, with errno if it failed. */
void *shared_attach(const char *path, size_t bytes, uint64_t magic);

#endif
