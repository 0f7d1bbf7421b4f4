/* Chooses the cases of a diagnosis, stage by stage, and has the engine measure them. */
#ifndef GEMMFAULT_DIAGNOSE_INQUIRY_H
#define GEMMFAULT_DIAGNOSE_INQUIRY_H

#include "engine/schedule.h"

/* The plan starts with the user's case alone, which becomes the pilot. */
bool inquiry_conduct(struct plan *plan, struct schedule schedule, struct error *error);

/* For the stages in other files. */
/* Adds a case that may fail without failing the diagnosis. Takes over `axes`. */
size_t inquiry_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                   const char *role, size_t baseline);
/* Measures the cases from `first` on, and may spend `seconds` more on open comparisons. */
bool inquiry_stage(struct plan *plan, struct schedule schedule, size_t first, double seconds,
                   struct error *error);
/* Walks along the axis of --boundary with the remedy of that role. */
bool boundary_conduct(struct plan *plan, struct schedule schedule, const char *role,
                      struct error *error);

/* Short trials, since there are many. */
#define INQUIRY_TRIAL_SECONDS 0.035

#endif
