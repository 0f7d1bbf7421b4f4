/* The one parser of command lines. */
#ifndef GEMMFAULT_CMD_ARGUMENTS_H
#define GEMMFAULT_CMD_ARGUMENTS_H

#include "cmd/command.h"

/* Parses from words[first] on. `call` needs freeing whether or not this succeeds. */
bool arguments_parse(const struct command *command, char **words, size_t first,
                     struct invocation *call, struct error *error);
void arguments_free(struct invocation *call);
/* Every option of the command, its axes first, ending with NULL. The caller frees the array. */
const struct option_spec **command_options(const struct command *command);

#endif
