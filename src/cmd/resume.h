/* --resume: the saved plan in place of a new one, if the two agree. */
#ifndef GEMMFAULT_CMD_RESUME_H
#define GEMMFAULT_CMD_RESUME_H

#include "cmd/command.h"
#include "engine/saved.h"

/* With --resume, puts the saved plan in `*plan` and its locked file in `*saved`, or says why not.
 */
bool resume_if_asked(const struct invocation *call, struct plan **plan, struct saved **saved,
                     struct error *error);
/* Whether both are of one machine, with the same settings. */
bool resume_suits_machine(const struct plan *saved, const struct plan *asked, struct error *error);

#endif
