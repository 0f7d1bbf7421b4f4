#include "program/tune/role.h"

#include <string.h>

const char *tune_role_name(enum tune_role role)
{
    static const char *const names[TUNE_ROLES] = {
        [TUNE_FIRST] = "first",         [TUNE_PLAIN] = "plain",
        [TUNE_CANDIDATE] = "candidate", [TUNE_PLAIN_AGAIN] = "plain-again",
        [TUNE_CONFIRM] = "confirm",
    };
    return names[role];
}

bool tune_role_is(const struct plan_case *item, enum tune_role role)
{
    return item->role && strcmp(item->role, tune_role_name(role)) == 0;
}

size_t tune_role_find(const struct plan *plan, enum tune_role role)
{
    return plan_find_role(plan, tune_role_name(role));
}
