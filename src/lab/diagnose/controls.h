/* The experiments that follow up a finding, or that --callers asks for. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_CONTROLS_H
#define GEMMFAULT_LAB_DIAGNOSE_CONTROLS_H

#include "engine/schedule.h"
#include "lab/diagnose/evidence.h"

/* Those for findings leave room for `reserve` trials. */
bool controls_run(struct plan *plan, struct schedule schedule, const struct evidence *evidence,
                  double reserve, struct error *error);

#endif
