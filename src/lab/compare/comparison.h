/*
 * A *comparison* sets *sides* of saved runs next to the first. The *join* matches their cases by
 * axes, *differences* are what else is unlike, and a *bisection* has one side for each set of
 * mitigations that was booted. It measures nothing, and a case that a side lacks is listed, never
 * dropped.
 */
#ifndef GEMMFAULT_LAB_COMPARE_COMPARISON_H
#define GEMMFAULT_LAB_COMPARE_COMPARISON_H

#include "engine/plan.h"
#include "output/page.h"

/* join.c: A side is the saved runs of one boot, library or host. */

struct side {
    char *name;
    struct plan **plans;
    size_t count;
};

/* Appends a plan, which the side then owns. */
void side_add(struct side *side, struct plan *plan);
void side_free(struct side *side);

/*
 * difference.c: How runs differ apart from their figures: in the machine, the BLAS or the settings.
 */

struct difference {
    size_t side;
    char *key;
    json_t *before, *after;
};

struct differences {
    struct difference *items;
    size_t count;
};

/* Adds those from one run to another, which is of that side. */
void differences_add(struct differences *differences, const struct plan *first,
                     const struct plan *second, size_t side);
void differences_free(struct differences *differences);

/*
 * join.c: Joins the cases of several sides on their axes, and compares each with the first side's.
 */

/* One case on one side. */
struct joined {
    size_t side, runs;
    json_t *row;         /* Its axes and its pooled figures. */
    const char *failure; /* Why it has none, or stopped early; or NULL. */
    size_t baseline;     /* The place of the first side's, or NO_CASE for that itself. */
    struct interval speedup;
    size_t missing_from; /* For an unmatched one: a side that lacks it. */
};

struct join {
    struct joined *matched, *unmatched;
    size_t matched_count, unmatched_count;
    bool single_run; /* Some ratio has only one run on a side. */
};

/* `across` is an array of axes that are left out of the join. */
struct join join_sides(const struct side *sides, size_t count, const json_t *across);
void join_free(struct join *join);

/* bisect.c: Saved runs by the mitigations that their boots had on. */

/* A bit for each entry of mitigations[]. */
typedef uint32_t mitigation_set;

/* Their names, or the parameters that switch them off, with spaces between. The caller frees it. */
char *set_text(mitigation_set set, bool as_parameters);
/* Groups runs, which it takes over, into a side for each set. The first has the most on. */
struct side *boots_group(struct plan **plans, size_t count, size_t *side_count);

/* bisect.c: Which mitigation accounts for the difference between boots? See docs/comparing.md. */

enum bisect_outcome { BISECT_NEXT, BISECT_FOUND, BISECT_SEVERAL, BISECT_UNCLEAR };

struct bisection {
    enum bisect_outcome outcome;
    const char *reason;
    mitigation_set candidates;
    bool boots_again; /* There is a next boot, even if nothing is off in it. */
    mitigation_set next_off;
    size_t judged_on; /* The place of a matched case, or NO_CASE. */
};

/* `sides` are from boots_group(), and `join` is theirs. */
struct bisection bisection_of(const struct side *sides, size_t count, const struct join *join,
                              double margin);
const char *bisect_outcome_name(enum bisect_outcome outcome);

/* What compare concludes. It borrows the question. */

struct comparison_question {
    const struct experiment *experiment;
    struct side *sides;
    size_t count;
    json_t *across; /* An array of axes that are left out of the join. */
    double margin;
    bool bisect;
};

struct comparison {
    const struct comparison_question *question;
    struct join join;
    struct differences between; /* From the first side to each other. */
    struct differences within;  /* Among the runs of one side, where there should be none. */
    struct bisection bisection; /* If it was asked for. */
};

struct comparison comparison_of(const struct comparison_question *question);
void comparison_free(struct comparison *comparison);

enum gate { GATE_NO_BASELINE, GATE_PASSED, GATE_SLOWER, GATE_UNJUDGED };
/* Whether a matched case is surely that many percent slower than on the first side. */
enum gate comparison_gate(const struct comparison *comparison, size_t index, double percent);

/* Fills a result that has no rows yet. */
void comparison_write(const struct comparison *comparison, json_t *result);

/* view.c: Joined runs, with each side's figure beside the first side's. */

void view_comparison(const struct comparison *comparison, struct page *page);

#endif
