#include "diagnose/role.h"

#include <string.h>

static const char *const names[ROLE_COUNT] = {
    [ROLE_NONE] = "",
    [ROLE_PILOT] = "pilot",
    [ROLE_GIVEN] = "given",
    [ROLE_RESIDENT] = "resident",
    [ROLE_REUSE] = "reuse",
    [ROLE_PRIMING] = "priming",
    [ROLE_NO_PREFAULT] = "no-prefault",
    [ROLE_MEMSET] = "memset",
    [ROLE_TOUCH] = "touch",
    [ROLE_POPULATE] = "populate",
    [ROLE_PARALLEL] = "parallel",
    [ROLE_HUGE] = "huge",
    [ROLE_HUGE_POPULATE] = "huge+populate",
    [ROLE_HUGE_PARALLEL] = "huge+parallel",
    [ROLE_SMALL_PAGES] = "small-pages",
    [ROLE_ALIGNED] = "aligned",
    [ROLE_HUGE_ALIGNED] = "huge+aligned",
    [ROLE_ONE_THREAD] = "one-thread",
    [ROLE_FITTING_THREADS] = "fitting-threads",
    [ROLE_HALF_THREADS] = "half-threads",
    [ROLE_MALLOC] = "malloc",
    [ROLE_JEMALLOC] = "jemalloc",
    [ROLE_LOCAL_NODE] = "local-node",
    [ROLE_OWN_PAGES] = "own-pages",
    [ROLE_SHARED_PAGES] = "shared-pages",
    [ROLE_NO_SHOOTDOWN] = "no-shootdown",
    [ROLE_SHOOTDOWN] = "shootdown",
    [ROLE_CALLERS_THREADS] = "callers-threads",
    [ROLE_CALLERS_PROCESSES] = "callers-processes",
    [ROLE_ALLOCATOR_THREADS] = "allocator-threads",
    [ROLE_ALLOCATOR_PROCESSES] = "allocator-processes",
    [ROLE_GIVEN_AGAIN] = "given-again",
    [ROLE_CONFIRM] = "confirm",
    [ROLE_BOUNDARY_GIVEN] = "boundary-given",
    [ROLE_BOUNDARY] = "boundary",
};

const char *role_name(enum role role)
{
    return names[role];
}

enum role role_named(const char *name)
{
    for (enum role role = ROLE_NONE; name && role < ROLE_COUNT; role++)
        if (strcmp(name, names[role]) == 0)
            return role;
    return ROLE_NONE;
}

size_t role_find(const struct plan *plan, enum role role)
{
    return plan_find_role(plan, names[role]);
}
