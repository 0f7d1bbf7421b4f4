/* The cases of a diagnosis. Each is the user's case with one thing changed, and is named by it. */
#ifndef GEMMFAULT_DIAGNOSE_VARIANT_H
#define GEMMFAULT_DIAGNOSE_VARIANT_H

#include <jansson.h>
#include <stdbool.h>

/* What the variants depend on: the machine, and a first trial of the user's case. */
struct circumstances {
    const json_t *machine;
    const json_t *pilot;
};

struct variant {
    const char *role;
    bool is_remedy;
    bool needs_faults;           /* It has no point where the user's case does not fault. */
    const char *huge, *prefault; /* Values to set, or NULL. */
    /* Optional: makes any other change. False if the variant does not apply. */
    bool (*change)(json_t *axes, const struct circumstances *known);
};

/* Ends with a NULL role. */
extern const struct variant variants[];

const struct variant *variant_find(const char *role);
/* New axes, or NULL if the variant does not apply or changes nothing. */
json_t *variant_axes(const struct variant *variant, json_t *given,
                     const struct circumstances *known);

#endif
