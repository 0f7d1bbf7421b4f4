/* What the commands that take lists share: the product of cases, --dry-run and --resume. */
#ifndef GEMMFAULT_CMD_TABULATE_H
#define GEMMFAULT_CMD_TABULATE_H

#include "cmd/command.h"

/* `presets` holds lists that the command line overrides, or is NULL; this takes it over. */
int tabulate(const struct invocation *call, json_t *presets);

#endif
