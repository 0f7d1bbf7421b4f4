/* What the commands that take lists share: the product of cases, --dry-run and --resume. */
#ifndef GEMMFAULT_CMD_TABULATE_H
#define GEMMFAULT_CMD_TABULATE_H

#include "cmd/measure.h"

/* Takes over the presets. */
int tabulate(const struct invocation *call, struct presets presets);

#endif
