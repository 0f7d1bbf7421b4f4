/* What a diagnosis measured, by role. Findings are pure functions of this. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_EVIDENCE_H
#define GEMMFAULT_LAB_DIAGNOSE_EVIDENCE_H

#include "lab/diagnose/reading.h"

struct evidence {
    const struct plan *plan;
    size_t count; /* Of its cases when this was gathered. */
    double margin;
    struct host host;
    struct reading *readings; /* One for each case of the plan, and a last one for no case. */
    const struct reading *of[ROLE_COUNT]; /* Never NULL; a role that is missing has not run. */
};

struct evidence evidence_gather(const struct plan *plan);
void evidence_free(struct evidence *evidence);

/* How many times slower a case is than another, in paired trials. */
struct interval evidence_slowdown(const struct evidence *evidence, enum role slow, enum role fast);
/* The paired milliseconds by which `slow` exceeds `fast`. */
struct interval evidence_cost(const struct evidence *evidence, const struct reading *slow,
                              const struct reading *fast);
/* The user's case on one thread: a control, or the case itself. */
const struct reading *evidence_one_thread(const struct evidence *evidence);
/* The same with C written once first, with as many threads at work as can be. */
const struct reading *evidence_prefaulted(const struct evidence *evidence);
/* The faults of a call that have nothing to do with its output; 0 if they are unknown. */
double evidence_background(const struct evidence *evidence);

/* Whether fresh trials showed the chosen remedy to be faster. */
bool evidence_confirms(const struct evidence *evidence);

/* The most of a call's time, as a share, that its faults can take at their measured price; or NaN.
 */
double evidence_fault_bound(const struct evidence *evidence);
/* How many times that price a fault is allowed, since it can evict data and interrupt each thread.
 */
double evidence_fault_allowance(const struct reading *given);

enum fault_cost { FAULTS_ABSENT, FAULTS_CHEAP, FAULTS_UNCLEAR, FAULTS_COSTLY };
enum fault_cost evidence_fault_cost(const struct evidence *evidence);
bool evidence_faults_may_matter(const struct evidence *evidence);
/* Whether the same output, taken from malloc and freed in a loop, was seen not to fault. */
bool evidence_malloc_recycles(const struct evidence *evidence);

#endif
