/* The files that --save and --output name. */
#ifndef GEMMFAULT_CMD_WRITTEN_H
#define GEMMFAULT_CMD_WRITTEN_H

#include "cmd/command.h"

/*
 * Refuses them if they are one file, or one that the command reads or runs. `resumed` is the plan
 * that it continues, or NULL.
 */
bool written_files_are_apart(const struct invocation *call, const struct plan *resumed,
                             struct error *error);

#endif
