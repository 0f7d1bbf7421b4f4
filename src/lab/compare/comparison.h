/* What compare concludes. It borrows the question. */
#ifndef GEMMFAULT_LAB_COMPARE_COMPARISON_H
#define GEMMFAULT_LAB_COMPARE_COMPARISON_H

#include "lab/compare/bisect.h"
#include "lab/compare/difference.h"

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

#endif
