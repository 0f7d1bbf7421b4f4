/* Chooses the cases of a diagnosis, stage by stage, and has the engine measure them. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_INQUIRY_H
#define GEMMFAULT_LAB_DIAGNOSE_INQUIRY_H

#include "engine/schedule.h"

/* The plan has the user's case alone, which this makes the pilot. */
void inquiry_prepare(struct plan *plan);
bool inquiry_conduct(struct plan *plan, struct schedule schedule, struct error *error);
/* Whether a saved plan can be gone on with. */
bool inquiry_is_sound(const struct plan *plan, struct error *error);

#endif
