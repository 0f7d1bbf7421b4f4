/*
 * A diagnosis is measured in stages, each of which adds cases and runs only those. One that is
 * resumed takes the same course, and finds the cases and the trials that it had.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_STAGE_H
#define GEMMFAULT_LAB_DIAGNOSE_STAGE_H

#include "engine/schedule.h"
#include "lab/diagnose/role.h"

/* Short trials, since there are many. */
#define STAGE_TRIAL_SECONDS 0.018

/* The settings with which cases of the user's shape make as many calls, and so have like windows.
 */
struct settings stage_like_pilot(const struct plan *plan);
/* Takes over `axes`. Only the user's own case fails the diagnosis if it fails. */
size_t stage_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                 enum role role, struct settings own, size_t baseline);
/* The same for a GEMM of the user's shape. */
size_t stage_add_alike(struct plan *plan, json_t *axes, enum role role, size_t baseline);
/* A copy of the axes of a case that the plan has. */
json_t *stage_axes(const struct plan *plan, enum role role);
/* Measures `count` cases from `first` on, and may spend `seconds` more on open comparisons. */
bool stage_run(struct plan *plan, struct schedule schedule, size_t first, size_t count,
               double seconds, struct error *error);

#endif
