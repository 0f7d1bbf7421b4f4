/* What each case of a tuning is there for. */
#ifndef GEMMFAULT_PROGRAM_TUNE_ROLE_H
#define GEMMFAULT_PROGRAM_TUNE_ROLE_H

#include "engine/plan.h"

enum tune_role {
    TUNE_FIRST, /* A plain run that proves the program to work, and counts for nothing else. */
    TUNE_PLAIN,
    TUNE_CANDIDATE,
    TUNE_PLAIN_AGAIN, /* These two are the fresh runs that a recommendation rests on. */
    TUNE_CONFIRM,
    TUNE_ROLES,
};

const char *tune_role_name(enum tune_role role);
bool tune_role_is(const struct plan_case *item, enum tune_role role);
/* The last case with that role, or NO_CASE. */
size_t tune_role_find(const struct plan *plan, enum tune_role role);

#endif
