/* The cases of a diagnosis. Each is the user's case with one thing changed, and is named by it. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_VARIANT_H
#define GEMMFAULT_LAB_DIAGNOSE_VARIANT_H

#include "lab/diagnose/evidence.h"

/* Where time is short, the later of these are left out. */
enum purpose { FOR_COST, FOR_MECHANISM, FOR_RECYCLING, FOR_FRESH_OUTPUTS, PURPOSE_COUNT };

struct variant {
    enum role role;
    enum purpose purpose;
    enum role against;   /* What a program would have in place of the arena, where that matters. */
    bool is_control;     /* It is no remedy. */
    bool without_faults; /* It has a point even where the user's case does not fault. */
    const char *huge, *prefault; /* Values to set, or NULL. */
    /* Optional: makes any other change. False if the variant does not apply. */
    bool (*change)(json_t *axes, const struct evidence *known);
};

/* What a result would lack without those cases. */
const char *purpose_text(enum purpose purpose);
/* One past the last that a plan has: a library can neither recycle nor move an output. */
enum purpose purposes_of(const struct plan *plan);
bool purpose_is_planned(const struct plan *plan, enum purpose purpose);

/* Ends with ROLE_NONE. */
extern const struct variant variants[];

const struct variant *variant_find(enum role role);
/* Sets axes as the text of --remedy says. */
bool variant_read_named(const char *text, json_t *axes, struct error *error);
/*
 * Makes a case on the arena one that a program could have, with a mapping for each output. Returns
 * whether it was on the arena.
 */
bool variant_leave_arena(json_t *axes);
/* New axes, or NULL if the variant does not apply or changes nothing. It goes by the pilot. */
json_t *variant_axes(const struct variant *variant, json_t *given, const struct evidence *known);

#endif
