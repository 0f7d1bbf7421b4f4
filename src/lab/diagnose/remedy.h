/* Remedies: ranking the measured ones, and choosing one to confirm. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_REMEDY_H
#define GEMMFAULT_LAB_DIAGNOSE_REMEDY_H

#include "lab/diagnose/code.h"
#include "lab/diagnose/evidence.h"

struct remedy {
    enum role variant;
    enum verdict verdict;
    const struct reading *reading;
    json_t *options; /* To add to the user's. */
    double extra_mib;
    bool recycles; /* It is faster because its output is no longer fresh. */
    struct code code;
};

/* `reading` is that of the variant, or of its fresh trials. */
struct remedy remedy_of(const struct evidence *evidence, enum role variant,
                        const struct reading *reading);
void remedy_free(struct remedy *remedy);

/* Puts the remedies in `remedies`, fastest first, and returns how many. */
size_t remedies_rank(const struct evidence *evidence, struct remedy remedies[static ROLE_COUNT]);
/* Whether it is one for an output that stays fresh, among which one is confirmed. */
bool remedy_is_for_fresh(const struct remedy *remedy);
/* The variant that is most worth confirming, or ROLE_NONE. */
enum role remedy_candidate(const struct evidence *evidence);

#endif
