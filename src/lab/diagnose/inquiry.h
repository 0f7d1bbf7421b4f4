/* Chooses the cases of a diagnosis, stage by stage, and has the engine measure them. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_INQUIRY_H
#define GEMMFAULT_LAB_DIAGNOSE_INQUIRY_H

#include "engine/plan.h"
#include "engine/schedule.h"
#include "lab/diagnose/evidence.h"

/* The plan has the user's case alone, which this makes the pilot. */
void inquiry_prepare(struct plan *plan);
bool inquiry_conduct(struct plan *plan, struct schedule schedule, struct error *error);
/* Whether a saved plan can be gone on with. */
bool inquiry_is_sound(const struct plan *plan, struct error *error);

/*
 * stage.c: A diagnosis is measured in stages, each of which adds cases and runs only those. One
 * that is resumed takes the same course, and finds the cases and the trials that it had.
 */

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

/*
 * stage.c: What a diagnosis can still afford. Only a --time-limit that the user gives, without
 * --trials, keeps work from being done; otherwise the least that decides anything is done however
 * long it takes.
 */

/* An estimate for one trial of a case with those axes, from the trials so far. */
double stage_trial_seconds(const struct plan *plan, const json_t *axes);
/* Infinite if nothing bounds them. */
double stage_seconds_left(const struct plan *plan);
/* Of the user's own case. */
double stage_trials_left(const struct plan *plan);
/* For a schedule. */
bool stage_may_start(struct plan *plan, size_t index);

/*
 * screening.c: The main stage of a diagnosis: the user's case beside its variants. One round of all
 * gives the counts that decide mechanisms. Later rounds go only to cases whose times can still
 * matter.
 */

/* The fewest that can confirm a remedy. */
enum { CONFIRMING_TRIALS = 2 * TRIALS_FOR_INTERVAL };

/* `given` is the user's case, and its variants follow it in the plan. */
bool screening_run(struct plan *plan, struct schedule schedule, size_t given, struct error *error);

/* controls.c: The experiments that follow up a finding, or that --callers asks for. */

enum { COUNTING_ROUNDS = 3 };

/* Whether a finding calls for one that the plan lacks. */
bool controls_are_missing(const struct evidence *evidence);
/* Those for findings leave room for `reserve` trials. */
bool controls_run(struct plan *plan, struct schedule schedule, const struct evidence *evidence,
                  double reserve, struct error *error);

/* walk.c: Measures the pairs that --boundary and --for library want, until they want no more. */

bool walk_conduct(struct plan *plan, struct schedule schedule, struct error *error);

#endif
