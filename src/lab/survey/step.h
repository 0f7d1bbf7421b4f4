/* The commands of a survey, for a machine of a given size. */
#ifndef GEMMFAULT_LAB_SURVEY_STEP_H
#define GEMMFAULT_LAB_SURVEY_STEP_H

#include "engine/plan.h"

/* The values of --parts, in the order of the enum. */
#define PART_WORDS "classic race locks ipi fix gpu"
enum part { PART_CLASSIC, PART_RACE, PART_LOCKS, PART_IPI, PART_FIX, PART_GPU, PART_COUNT };

enum { STEPS_MOST = 20 };

struct step {
    enum part part;
    char *name; /* Of its saved file. */
    const char *heading;
    json_t *words;  /* After "gemmfault", and without --save. */
    double seconds; /* Its own time limit, or 0 if it ends by itself. */
    bool decides;   /* The conclusion of its part is drawn from it. */

    /* Once it has run, or has been passed over. */
    struct plan *plan; /* As far as it got, or NULL. */
    enum status status;
    char *problem; /* Unless its status is STATUS_OK. */
};

const char *part_name(enum part part);
/* Returns how many there are. `wanted` has a flag for each part. */
size_t steps_for(const json_t *machine, const bool wanted[static PART_COUNT],
                 struct step steps[static STEPS_MOST]);
void step_free(struct step *step);

#endif
