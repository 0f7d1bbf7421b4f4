/* Walks outwards from the user's case along the axis of --boundary, until a remedy stops paying. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_WALK_H
#define GEMMFAULT_LAB_DIAGNOSE_WALK_H

#include "engine/schedule.h"
#include "lab/diagnose/role.h"

bool walk_conduct(struct plan *plan, struct schedule schedule, enum role remedy,
                  struct error *error);

#endif
