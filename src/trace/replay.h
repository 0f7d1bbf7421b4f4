/* From the shapes of a trace to cases of the gemm experiment that do the same. */
#ifndef GEMMFAULT_TRACE_REPLAY_H
#define GEMMFAULT_TRACE_REPLAY_H

#include "base/error.h"

#include <jansson.h>

/*
 * New axes for the worst of the rows: that whose fresh calls took longest, or else the first. NULL
 * if none has a known shape. Its counts of calls and faults come with them.
 */
json_t *replay_worst(const json_t *rows);
/* A new array of axes for a saved trace: `all` shapes, most costly first, or the worst. Or NULL. */
json_t *replay_saved(const char *path, bool all, struct error *error);

#endif
