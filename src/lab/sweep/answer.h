/*
 * The *answer* of a sweep has a *rule* for each value of the compared axis, and an *effect* for
 * each level of every factor. A rule has two *claims*, for faster and for slower, and a claim is a
 * list of *conditions* on the other factors. None is made that chance could have given.
 * docs/method.md has the reasons.
 */
#ifndef GEMMFAULT_LAB_SWEEP_ANSWER_H
#define GEMMFAULT_LAB_SWEEP_ANSWER_H

#include "engine/factor.h"
#include "output/page.h"

/* rule.c */

enum { CONDITIONS_MOST = 4 };

struct rule_condition {
    bool **allows;      /* For each factor, whether it allows each level; NULL for all. */
    double least, most; /* The speedups of the rows that it covers. */
    size_t unclear;     /* Rows that it covers, and that are not sure. */
};

struct claim {
    struct rule_condition conditions[CONDITIONS_MOST];
    size_t count;
    size_t *strays; /* Rows that look sure by themselves, and that no condition covers. */
    size_t stray_count;
};

struct rule {
    size_t *cases; /* That have this value and a speedup. */
    size_t count;
    struct claim faster, slower;
};

struct rules {
    struct rule *items;
    size_t count;
};

struct rules rules_of(const struct factors *factors);
void rules_free(struct rules *rules, const struct factors *factors);
/* For a schedule: the open comparisons, and those that more trials could bring into a rule. */
void rules_choose(const struct plan *plan, size_t first, bool *wanted);

/* effect.c */

struct effect {
    const struct factor *factor;
    size_t level, baseline;
    struct interval speedup; /* The geometric mean over the pairs of rows that differ only so. */
    double least, most;      /* Of those pairs. */
    json_t *depends_on;      /* An array of the names of the factors that surely change it. */
    json_t *along_with;      /* An array of whatever else differs within a pair. */
};

struct effects {
    struct effect *items; /* Largest first. */
    size_t count;
};

struct effects effects_of(const struct factors *factors);
void effects_free(struct effects *effects);

/* answer.c. It borrows from the plan. */

struct answer {
    struct factors factors;
    struct rules rules;
    struct effects effects;
};

struct answer answer_of(const struct plan *plan);
void answer_free(struct answer *answer);
/* Adds it to the result of the same plan. */
void answer_write(const struct answer *answer, json_t *result);

/* view.c: The table, with any published figures, then the rules and the effects. */

void view_answer(const struct answer *answer, struct page *page);

/* view_rule.c: A rule in one or two sentences, and one for what stayed unclear. */

void view_rule(const struct factors *factors, const struct rule *rule, const char *baseline,
               struct page *page);

#endif
