/* The command's end of inside/shared/segment.h. */
#ifndef GEMMFAULT_PROGRAM_RUN_SHARING_H
#define GEMMFAULT_PROGRAM_RUN_SHARING_H

#include "base/error.h"
#include "inside/shared/segment.h"

#include <jansson.h>
#include <stdint.h>

/*
 * Zeroed memory that starts with `magic`, for good, and named in `variables`. NULL with the reason.
 */
void *sharing_create(const char *variable, size_t bytes, uint64_t magic, json_t *variables,
                     struct error *error);
/* Which programs of a run it does not speak for, or NULL. The caller frees it. */
char *sharing_absentees(const struct attendance *attendance);

#endif
