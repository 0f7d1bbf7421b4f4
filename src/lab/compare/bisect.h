/* Which mitigation accounts for the difference between boots? See docs/mitigations.md. */
#ifndef GEMMFAULT_LAB_COMPARE_BISECT_H
#define GEMMFAULT_LAB_COMPARE_BISECT_H

#include "lab/compare/boots.h"
#include "lab/compare/join.h"

enum bisect_outcome { BISECT_NEXT, BISECT_FOUND, BISECT_SEVERAL, BISECT_UNCLEAR };

struct bisection {
    enum bisect_outcome outcome;
    const char *reason;
    mitigation_set candidates;
    bool boots_again; /* There is a next boot, even if nothing is off in it. */
    mitigation_set next_off;
    size_t judged_on; /* The place of a matched case, or NO_CASE. */
};

/* `sides` are from boots_group(), and `join` is theirs. */
struct bisection bisection_of(const struct side *sides, size_t count, const struct join *join,
                              double margin);
const char *bisect_outcome_name(enum bisect_outcome outcome);

#endif
