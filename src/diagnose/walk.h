/* Walks outwards from the user's case along the axis of --boundary, until a remedy stops paying. */
#ifndef GEMMFAULT_DIAGNOSE_WALK_H
#define GEMMFAULT_DIAGNOSE_WALK_H

#include "diagnose/role.h"
#include "engine/schedule.h"

bool walk_conduct(struct plan *plan, struct schedule schedule, enum role remedy,
                  struct error *error);

#endif
