/* What results depend on besides their plan. A resume has to find all of it as it was. */
#ifndef GEMMFAULT_CMD_CONDITIONS_H
#define GEMMFAULT_CMD_CONDITIONS_H

#include "engine/plan.h"

/* A new record, for a plan's header, of those that the machine's own record lacks. */
json_t *conditions_read(const struct experiment *experiment);
/* These two are false with the difference. The first compares the record and the machine. */
bool conditions_are_the_same(const struct plan *saved, const json_t *machine, struct error *error);
/* This one runs a brief trial for each library and thread count that the plan has measured. */
bool conditions_give_the_same_trials(const struct plan *saved, struct error *error);

#endif
