/* From the frames in a ledger to records of `function`, `file`, `line`, `object` and `own`. */
#ifndef GEMMFAULT_PROGRAM_RECORD_FRAMES_H
#define GEMMFAULT_PROGRAM_RECORD_FRAMES_H

#include "inside/shared/site_ledger.h"

#include <jansson.h>

/*
 * A new array with an array of frames, innermost first, for each of those stacks. If native frames
 * cannot be named, `unresolved` is set to a new text that says why.
 */
json_t *frames_resolve(const struct site_ledger *ledger, const struct ledger_stack *const *stacks,
                       size_t count, char **unresolved);

#endif
