/*
 * What a diagnosis tells the owner of a BLAS, who can only prefault, and only behind a *guard*: the
 * calls for which that pays, and what the guard's test costs all others.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_GUARD_H
#define GEMMFAULT_LAB_DIAGNOSE_GUARD_H

#include "lab/diagnose/boundary.h"
#include "output/page.h"

#define GUARD_REMEDY "prefault=guarded"
/* The most of a resident call that the test may take. */
#define GUARD_SHARE_MOST 0.02

/* A library knows these apart at no cost. */
enum beta_kind { BETA_NOT_ZERO, BETA_ZERO, BETA_KINDS };

struct guard_rule {
    struct trial_pair small, huge; /* A fresh C of the user's shape, by the size of its pages. */
    bool is_worth_it;              /* It pays in small pages, by more than huge ones lose. */
    /* The rest is only for one that is. */
    struct boundary sizes, depths; /* The second is along k, and may have no points. */
    double pays_from_bytes;
    /* On resident memory, among the sizes that pay: the least at which the test is cheap, and the
     * next. */
    struct trial_pair cheap, dear;
    struct trial_pair example; /* A fresh call of the rule: the user's, or else the least. */
    bool holds;                /* There is such a size. */
    double k_most;             /* NaN if it paid at each k of a whole walk. */
};

struct guard {
    bool asked;
    struct guard_rule rules[BETA_KINDS];
    struct trial_pair resident; /* At the user's shape. */
    json_t *wanted;             /* The axes of the pair to measure next, or NULL. */
};

bool guard_is_asked(const struct plan *plan);
struct guard guard_of(const struct evidence *evidence);
void guard_free(struct guard *guard);
/* The rule that gains most, or NULL if none holds. */
const struct guard_rule *guard_best_rule(const struct guard *guard);
/* Of a resident pair: the microseconds of the test, and their share of the call. */
double guard_test_us(const struct trial_pair *resident);
double guard_test_share(const struct trial_pair *resident);
/* Of its C. */
double guard_bytes(const struct trial_pair *pair);
/* The rules in words. The caller frees it. */
char *guard_summary(const struct guard *guard);

/* code_guard.c: The function for a library to call. The caller frees it. */

char *code_guard_c(const struct guard *guard);

/* view_guard.c: The evidence for the rules. */

void view_guard(const struct guard *guard, struct page *page);

#endif
