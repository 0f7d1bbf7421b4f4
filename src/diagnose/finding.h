/* Findings: evidence in, a cause out. gemmfault-diagnostics(7) describes each. */
#ifndef GEMMFAULT_DIAGNOSE_FINDING_H
#define GEMMFAULT_DIAGNOSE_FINDING_H

#include "diagnose/evidence.h"

struct finding_rule {
    const char *code;
    bool leads; /* It answers the whole question, and so comes first whatever its cost. */
    /* If the evidence shows it, fills in `finding` with the helpers below and returns true. */
    bool (*detect)(const struct evidence *evidence, json_t *finding);
};

extern const struct finding_rule finding_not_faults, finding_inconclusive, finding_first_touch,
    finding_page_race, finding_read_then_write, finding_no_huge_pages, finding_compaction,
    finding_remote_node, finding_oversubscribed, finding_cold_host_memory, finding_allocator_lock;
/* Ends with NULL. */
extern const struct finding_rule *const finding_rules[];

/* A new array, largest cost first. Findings whose intervals overlap share a `rank`. */
json_t *findings_decide(const struct evidence *evidence);
/* Whether one rule holds. */
bool finding_holds(const struct finding_rule *rule, const struct evidence *evidence);

/* Adds a sentence to the summary. */
void finding_say(json_t *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));
void finding_count(json_t *finding, const char *name, double value);
/* Gives it the cost of `slow` over `fast`, if that is shown to be above 0. Returns whether. */
bool finding_cost(json_t *finding, const struct evidence *evidence, const json_t *slow,
                  const json_t *fast);
void finding_set_cost(json_t *finding, struct interval cost, const json_t *slow,
                      const json_t *fast);

#endif
