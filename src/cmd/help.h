/* Help, made from the tables that the parser uses. */
#ifndef GEMMFAULT_CMD_HELP_H
#define GEMMFAULT_CMD_HELP_H

#include "cmd/command.h"

void help_overview(void);
void help_command(const struct command *command);
/* Every public name, one a line, for shell completion and for checking the manual against. */
void help_names(void);

#endif
