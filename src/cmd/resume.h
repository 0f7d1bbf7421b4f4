/* --resume: the saved plan in place of a new one, if the two agree. */
#ifndef GEMMFAULT_CMD_RESUME_H
#define GEMMFAULT_CMD_RESUME_H

#include "cmd/command.h"

/* A new plan, or NULL with the reason. */
struct plan *plan_to_resume(const struct invocation *call, const struct plan *asked,
                            struct error *error);
/* Whether both are of one machine, with the same settings. */
bool resume_suits_machine(const struct plan *saved, const struct plan *asked, struct error *error);

#endif
