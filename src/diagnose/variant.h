/* The cases of a diagnosis. Each is the user's case with one thing changed, and is named by it. */
#ifndef GEMMFAULT_DIAGNOSE_VARIANT_H
#define GEMMFAULT_DIAGNOSE_VARIANT_H

#include "diagnose/reading.h"

/* What the variants depend on: the machine, and a first trial of the user's case. */
struct circumstances {
    struct host host;
    struct reading pilot;
};

struct variant {
    enum role role;
    bool is_remedy;
    bool without_faults;         /* It has a point even where the user's case does not fault. */
    const char *huge, *prefault; /* Values to set, or NULL. */
    /* Optional: makes any other change. False if the variant does not apply. */
    bool (*change)(json_t *axes, const struct circumstances *known);
};

/* Ends with ROLE_NONE. */
extern const struct variant variants[];

const struct variant *variant_find(enum role role);
/* New axes, or NULL if the variant does not apply or changes nothing. */
json_t *variant_axes(const struct variant *variant, json_t *given,
                     const struct circumstances *known);

#endif
