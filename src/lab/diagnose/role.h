/* What each case of a diagnosis is there for. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_ROLE_H
#define GEMMFAULT_LAB_DIAGNOSE_ROLE_H

#include "engine/plan.h"

enum role {
    ROLE_NONE,
    /* The user's case: a first trial, and then the measured one. */
    ROLE_PILOT,
    ROLE_GIVEN,
    /* Its variants. */
    ROLE_RESIDENT,
    ROLE_REUSE,
    ROLE_FIX,
    ROLE_PRIMING,
    ROLE_NO_PREFAULT,
    ROLE_MEMSET,
    ROLE_TOUCH,
    ROLE_POPULATE,
    ROLE_PARALLEL,
    ROLE_HUGE,
    ROLE_HUGE_POPULATE,
    ROLE_HUGE_PARALLEL,
    ROLE_SMALL_PAGES,
    ROLE_ALIGNED,
    ROLE_HUGE_ALIGNED,
    ROLE_ONE_THREAD,
    ROLE_FITTING_THREADS,
    ROLE_HALF_THREADS,
    ROLE_MALLOC,
    ROLE_JEMALLOC,
    ROLE_LOCAL_NODE,
    /* The same output with next to no arithmetic, which bounds what its faults can cost. */
    ROLE_FAULT_PRICE,
    /* Controls that follow up a finding. */
    ROLE_OWN_PAGES,
    ROLE_SHARED_PAGES,
    ROLE_NO_SHOOTDOWN,
    ROLE_SHOOTDOWN,
    ROLE_CALLERS_THREADS,
    ROLE_CALLERS_PROCESSES,
    ROLE_ALLOCATOR_THREADS,
    ROLE_ALLOCATOR_PROCESSES,
    /* Fresh trials of the chosen remedy, at the user's shape and along --boundary. */
    ROLE_GIVEN_AGAIN,
    ROLE_CONFIRM,
    ROLE_BOUNDARY_GIVEN,
    ROLE_BOUNDARY,
    ROLE_COUNT,
};

/* As results and saved files have it. */
const char *role_name(enum role role);
/* As people read it. NULL for a case that is not to be set beside the user's. */
const char *role_label(enum role role);
/* Accepts NULL. */
enum role role_named(const char *name);
/* The last case with that role, or NO_CASE. */
size_t role_find(const struct plan *plan, enum role role);

#endif
