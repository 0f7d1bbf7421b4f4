/* From a plan's samples to a result: the object that `--format json` prints. */
#ifndef GEMMFAULT_ENGINE_TABLE_H
#define GEMMFAULT_ENGINE_TABLE_H

#include "engine/plan.h"

#define INTERRUPTED_MESSAGE                                                                        \
    "the run was interrupted; what is unclear or missing might have been settled"

/* A new result with no rows yet. */
json_t *table_start(const struct plan *plan);
/* A new row, with its samples if asked. Warnings go to `result`. */
json_t *table_row(const struct plan *plan, size_t index, bool with_samples, json_t *result);
/* The same without samples or warnings. */
json_t *table_lone_row(const struct plan *plan, size_t index);
/* A new result. Cases of another experiment than the plan's go under `controls`. */
json_t *table_build(const struct plan *plan, bool with_samples);

/* Sets `name`, `name_low` and `name_high`. */
void row_set_interval(json_t *row, const char *name, struct interval interval);
struct interval row_interval(const json_t *row, const char *name);
void row_set_speedup(json_t *row, size_t baseline_id, struct interval speedup, double margin);
bool row_is_ok(const json_t *row);
/* Whether those that have a value under `key` differ in it. */
bool rows_vary(const json_t *rows, const char *key);
/* NULL if none has a value there. */
const json_t *rows_first_with(const json_t *rows, const char *key);
/* Adds a sentence to the result's `notes`, which stand under its table. */
void table_note(json_t *result, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_warn_of_cut(json_t *result, size_t line);
/* Says how often a table with that many comparisons will hold a false one, if it is large. */
void table_warn_of_size(json_t *result, size_t comparisons);

#endif
