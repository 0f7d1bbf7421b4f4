/* Findings: evidence in, a cause out. gemmfault-diagnostics(7) describes each. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_FINDING_H
#define GEMMFAULT_LAB_DIAGNOSE_FINDING_H

#include "lab/diagnose/evidence.h"

enum { FINDINGS_MOST = 16, FIGURES_MOST = 8 };

/* A number, or a yes or no, that a finding rests on. */
struct figure {
    const char *name;
    double value;
    bool is_flag;
};

struct finding {
    const struct finding_rule *rule;
    char *summary;
    struct interval cost; /* Milliseconds a call: those of `slow` less those of `fast`. */
    const struct reading *slow, *fast; /* NULL if it has no cost. */
    const char *meaning;               /* Of the cost, as in "the time that a prefault saves". */
    const struct reading
        *compared[2]; /* The cases that its cost needs, even if none is shown yet. */
    size_t rank;      /* From 1, and equal where costs overlap; 0 without a cost. */
    struct figure figures[FIGURES_MOST];
    size_t figure_count;
};

struct finding_rule {
    const char *code;
    bool leads; /* It answers the whole question, and so comes first whatever its cost. */
    /* If the evidence shows it, fills in `finding` with the helpers below and returns true. */
    bool (*detect)(const struct evidence *evidence, struct finding *finding);
};

extern const struct finding_rule finding_not_faults, finding_inconclusive, finding_first_touch,
    finding_page_race, finding_read_then_write, finding_no_huge_pages, finding_compaction,
    finding_remote_node, finding_oversubscribed, finding_cold_host_memory, finding_allocator_lock;
/* Ends with NULL. */
extern const struct finding_rule *const finding_rules[];

/* Puts those that hold in `findings`, largest cost first, and returns how many. */
size_t findings_decide(const struct evidence *evidence,
                       struct finding findings[static FINDINGS_MOST]);
void finding_free(struct finding *finding);
/* Whether one rule holds. */
bool finding_holds(const struct finding_rule *rule, const struct evidence *evidence);

/* Adds a sentence to the summary. */
void finding_say(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void finding_count(struct finding *finding, const char *name, double value);
/* `value` is 1, 0 or NaN. */
void finding_flag(struct finding *finding, const char *name, double value);
/* Gives it the cost of `slow` over `fast`, if that is shown to be above 0. Returns whether. */
bool finding_cost(struct finding *finding, const struct evidence *evidence,
                  const struct reading *slow, const struct reading *fast, const char *meaning);
void finding_set_cost(struct finding *finding, struct interval cost, const struct reading *slow,
                      const struct reading *fast, const char *meaning);

#endif
