/* The cases of a diagnosis. Each is the user's case with one thing changed, and is named by it. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_VARIANT_H
#define GEMMFAULT_LAB_DIAGNOSE_VARIANT_H

#include "lab/diagnose/evidence.h"

/* What the variants depend on: the machine, and a first trial of the user's case. */
struct circumstances {
    struct host host;
    struct reading pilot;
};

/* What a user does about it. */
enum action {
    ACTION_NOTHING,
    ACTION_REUSE,
    ACTION_FIX,
    ACTION_PREFAULT,
    ACTION_HUGE_PAGES,
    ACTION_THREADS,
    ACTION_PLACEMENT
};

/* Where time is short, the later of these are left out. */
enum purpose { FOR_COST, FOR_MECHANISM, FOR_RECYCLING, FOR_FRESH_OUTPUTS, PURPOSE_COUNT };

struct variant {
    enum role role;
    enum purpose purpose;
    enum action action;          /* ACTION_NOTHING for a mere control. */
    bool without_faults;         /* It has a point even where the user's case does not fault. */
    const char *advice;          /* The action in words, to follow a comma. */
    const char *huge, *prefault; /* Values to set, or NULL. */
    /* Optional: makes any other change. False if the variant does not apply. */
    bool (*change)(json_t *axes, const struct circumstances *known);
};

/* What a result would lack without those cases. */
const char *purpose_text(enum purpose purpose);
bool purpose_is_planned(const struct plan *plan, enum purpose purpose);

/* Ends with ROLE_NONE. */
extern const struct variant variants[];

const struct variant *variant_find(enum role role);
/* New axes, or NULL if the variant does not apply or changes nothing. */
json_t *variant_axes(const struct variant *variant, json_t *given,
                     const struct circumstances *known);

#endif
