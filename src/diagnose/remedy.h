/* Remedies: ranking the measured ones, choosing one to confirm, and where it stops paying. */
#ifndef GEMMFAULT_DIAGNOSE_REMEDY_H
#define GEMMFAULT_DIAGNOSE_REMEDY_H

#include "diagnose/evidence.h"

/* A new array of the remedies and the floor, fastest first. */
json_t *remedies_rank(const struct evidence *evidence);
/* The role of the one most worth confirming, or NULL. Static text. */
const char *remedy_candidate(const struct evidence *evidence);
/* A new value: the remedy if fresh trials showed it to be faster, else null. */
json_t *remedy_confirmed(const struct evidence *evidence);

enum payoff { PAYS_NOT, PAYS_UNCLEAR, PAYS };
enum payoff payoff_of(struct interval speedup, double margin);
/* A new value: the points along the axis of --boundary and the limits that they show, or null. */
json_t *remedy_boundary(const struct evidence *evidence);

#endif
