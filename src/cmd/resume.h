/* --resume: the saved plan in place of a new one, if the two agree. */
#ifndef GEMMFAULT_CMD_RESUME_H
#define GEMMFAULT_CMD_RESUME_H

#include "cmd/command.h"
#include "engine/saved.h"

/*
 * With --resume, puts the saved plan in `*plan` and its locked file in `*saved`, or says why not.
 * `suits` is the command's own check of that plan, or NULL.
 */
bool resume_if_asked(const struct invocation *call, struct plan **plan, struct saved **saved,
                     bool (*suits)(const struct plan *plan, struct error *error),
                     struct error *error);

#endif
