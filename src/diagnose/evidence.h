/* What a diagnosis measured, by role. Findings are pure functions of this. */
#ifndef GEMMFAULT_DIAGNOSE_EVIDENCE_H
#define GEMMFAULT_DIAGNOSE_EVIDENCE_H

#include "engine/plan.h"

struct evidence {
    const struct plan *plan;
    const json_t *machine;
    json_t *rows;        /* One for each case of the plan. */
    const json_t *given; /* NULL if the user's case has no good trial. */
};

struct evidence evidence_gather(const struct plan *plan);
void evidence_free(struct evidence *evidence);

/* The row with that role if it is good, else NULL. */
const json_t *evidence_row(const struct evidence *evidence, const char *role);
/* The paired speedup of a row over the user's case. */
struct interval evidence_speedup(const struct evidence *evidence, const json_t *row);
/* The paired milliseconds by which `slow` exceeds `fast`; NaN if either is NULL. */
struct interval evidence_cost(const struct evidence *evidence, const json_t *slow,
                              const json_t *fast);
/* The user's case on one thread: a control, or the case itself. */
const json_t *evidence_one_thread(const struct evidence *evidence);
/* The same with C written once first, with as many threads at work as can be. */
const json_t *evidence_prefaulted(const struct evidence *evidence);

/* The faults that a call takes if it writes each page of a fresh output once. */
double faults_of_first_touch(const json_t *row, const json_t *machine);
/* Whether a row's output is fresh, beyond the `background` faults of a resident one. */
bool row_faults(const json_t *row, double background, const json_t *machine);

enum fault_cost { FAULTS_ABSENT, FAULTS_CHEAP, FAULTS_UNCLEAR, FAULTS_COSTLY };
enum fault_cost evidence_fault_cost(const struct evidence *evidence);

#endif
