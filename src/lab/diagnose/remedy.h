/*
 * A *remedy* is two cases that were measured side by side, one with a *change* and one without.
 * Its figure, its words and its code are all made from those two, so they cannot disagree.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_REMEDY_H
#define GEMMFAULT_LAB_DIAGNOSE_REMEDY_H

#include "lab/diagnose/code.h"
#include "lab/diagnose/evidence.h"

/* change.c */

/* What a user does about it. */
enum action {
    ACTION_NOTHING,
    ACTION_REUSE,
    ACTION_FIX,
    ACTION_PREFAULT,
    ACTION_HUGE_PAGES,
    ACTION_THREADS,
    ACTION_PLACEMENT,
    ACTION_OTHER
};

struct change {
    enum action action;
    json_t *clauses; /* A new array, with an order in words for each axis that differs. */
    bool of_output, of_process, of_more; /* The last is for what no code is known for. */
};

struct change change_between(const struct reading *with, const struct reading *without);
const char *action_name(enum action action);

/* remedy.c */

struct remedy {
    enum role variant;
    enum verdict verdict;
    const struct reading *with, *without;
    struct interval speedup;
    struct change change;
    json_t *options, *baseline_options; /* To add to the user's, for each of the two. */
    double extra_mib;
    bool recycles; /* It is faster because its output is no longer fresh. */
    struct code code;
};

struct remedy remedy_between(const struct evidence *evidence, enum role variant,
                             const struct reading *with, const struct reading *without);
/* What the user would have without a variant. */
const struct reading *remedy_baseline(const struct evidence *evidence, enum role variant);
struct interval remedy_speedup(const struct evidence *evidence, enum role variant);
/* From the trials of a variant, and from the fresh ones that confirm the most promising. */
struct remedy remedy_of(const struct evidence *evidence, enum role variant);
struct remedy remedy_confirmed(const struct evidence *evidence);
void remedy_free(struct remedy *remedy);

/* Puts the remedies in `remedies`, fastest first, and returns how many. */
size_t remedies_rank(const struct evidence *evidence, struct remedy remedies[static ROLE_COUNT]);
/* Whether it is one for an output that stays fresh, among which one is confirmed. */
bool remedy_is_for_fresh(const struct remedy *remedy);
/* The variant that is most worth confirming, or ROLE_NONE. */
enum role remedy_candidate(const struct evidence *evidence);

#endif
