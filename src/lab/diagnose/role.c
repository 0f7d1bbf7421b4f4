#include "lab/diagnose/role.h"

#include <string.h>

static const struct {
    const char *name, *label;
} roles[ROLE_COUNT] = {
    [ROLE_NONE] = {"", NULL},
    [ROLE_PILOT] = {"pilot", NULL},
    [ROLE_GIVEN] = {"given", "your case"},
    [ROLE_RESIDENT] = {"resident", "output already in memory"},
    [ROLE_REUSE] = {"reuse", "output reused"},
    [ROLE_FIX] = {"fix", "under gemmfault fix"},
    [ROLE_PRIMING] = {"priming", "memory not primed"},
    [ROLE_NO_PREFAULT] = {"no-prefault", "no prefault"},
    [ROLE_MEMSET] = {"memset", "cleared first"},
    [ROLE_TOUCH] = {"touch", "each page written first"},
    [ROLE_POPULATE] = {"populate", "prefault in one call"},
    [ROLE_PARALLEL] = {"parallel", "prefault by threads"},
    [ROLE_HUGE] = {"huge", "huge pages"},
    [ROLE_HUGE_POPULATE] = {"huge+populate", "huge pages, prefault in one call"},
    [ROLE_HUGE_PARALLEL] = {"huge+parallel", "huge pages, prefault by threads"},
    [ROLE_SMALL_PAGES] = {"small-pages", "small pages"},
    [ROLE_ALIGNED] = {"aligned", "starting on a page"},
    [ROLE_HUGE_ALIGNED] = {"huge+aligned", "starting on a huge page"},
    [ROLE_ONE_THREAD] = {"one-thread", "one thread"},
    [ROLE_FITTING_THREADS] = {"fitting-threads", "a thread for each CPU"},
    [ROLE_HALF_THREADS] = {"half-threads", "half the threads"},
    [ROLE_MALLOC] = {"malloc", "from malloc, and freed"},
    [ROLE_JEMALLOC] = {"jemalloc", "from jemalloc, and freed"},
    [ROLE_LOCAL_NODE] = {"local-node", "on the local NUMA node"},
    [ROLE_FAULT_PRICE] = {"fault-price", NULL},
    [ROLE_OWN_PAGES] = {"own-pages", NULL},
    [ROLE_SHARED_PAGES] = {"shared-pages", NULL},
    [ROLE_NO_SHOOTDOWN] = {"no-shootdown", NULL},
    [ROLE_SHOOTDOWN] = {"shootdown", NULL},
    [ROLE_CALLERS_THREADS] = {"callers-threads", NULL},
    [ROLE_CALLERS_PROCESSES] = {"callers-processes", NULL},
    [ROLE_ALLOCATOR_THREADS] = {"allocator-threads", NULL},
    [ROLE_ALLOCATOR_PROCESSES] = {"allocator-processes", NULL},
    [ROLE_GIVEN_AGAIN] = {"given-again", "your case, measured again"},
    [ROLE_CONFIRM] = {"confirm", "the best for fresh outputs, again"},
    [ROLE_BOUNDARY_GIVEN] = {"boundary-given", NULL},
    [ROLE_BOUNDARY] = {"boundary", NULL},
};

const char *role_name(enum role role)
{
    return roles[role].name;
}

const char *role_label(enum role role)
{
    return roles[role].label;
}

enum role role_named(const char *name)
{
    for (enum role role = ROLE_NONE; name && role < ROLE_COUNT; role++)
        if (strcmp(name, roles[role].name) == 0)
            return role;
    return ROLE_NONE;
}

size_t role_find(const struct plan *plan, enum role role)
{
    return plan_find_role(plan, roles[role].name);
}
