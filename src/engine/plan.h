/*
 * An *experiment* has *axes*, and a *case* is a value for each. A *trial* runs one case once, and
 * gives a *sample*. A *plan* is a list of cases with the trials that they have had, and owns all
 * that it points to. Every result is a function of a plan, so a saved one reports as it did live.
 */
#ifndef GEMMFAULT_ENGINE_PLAN_H
#define GEMMFAULT_ENGINE_PLAN_H

#include "engine/experiment.h"
#include "engine/statistics.h"

#include <stdint.h>

enum { CASES_MOST = 100000 };
#define NO_CASE SIZE_MAX
#define FILE_COLUMN "file"

struct plan_case {
    const struct experiment *experiment;
    json_t *axes;
    const char *role; /* What it is there for, where a command chooses the cases. Or NULL. */
    bool optional;    /* It may fail without failing the plan. */
    json_t *extra;    /* Those two and its own settings, as they are saved. Or NULL. */
    size_t baseline;
    size_t run; /* In a joined plan, the file that it is from, counted from 1. */
    bool saved; /* Its definition is in the saved file. */

    enum status status; /* Once this is not STATUS_OK, the case runs no more. */
    char *reason;
    bool disproved; /* That reason tells against the case itself, and so against its trials. */
    /* Any other reason is set aside here, until the case has had another trial. */
    enum status setback_status;
    char *setback;
    size_t good_runs;  /* The plan's, when it stopped. */
    const char *mixed; /* A metric of identity in which its saved trials differ, or NULL. */
    json_t *facts;
    size_t trials;
    double *samples; /* For each trial: its round, then one value for each metric. */
};

struct plan {
    const struct experiment *experiment;
    json_t *header; /* command, invocation, date, tool_version, machine */
    struct settings settings;
    json_t *recorded;     /* What the settings were read from, with the options that only shaped the
                             cases. */
    char *const *program; /* Borrowed. */
    struct plan_case *cases;
    size_t count;
    double elapsed_seconds;
    size_t good_runs;     /* Of the cases that are not optional. */
    size_t saved_trials;  /* In the file that it was read from, failed ones too. */
    bool was_cut_short;   /* It was read from a file, and had time and reason to go on. */
    size_t spoilt_trials; /* That ran and were not kept, as when they were stopped half way. */
};

/* Takes over `header` and `recorded`. */
struct plan *plan_new(const struct experiment *experiment, json_t *header, json_t *recorded);
/* Accepts NULL. */
void plan_free(struct plan *plan);
const json_t *plan_machine(const struct plan *plan);
/* Whether an object has seen this very run before; it has afterwards. */
bool plan_was_seen(const struct plan *plan, json_t *seen);
/* As a fraction. */
double plan_margin(const struct plan *plan);
/* A new record of the settings as they now are. */
json_t *plan_settings_record(const struct plan *plan);

/* Takes over `axes`, and returns the index. */
size_t plan_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                size_t baseline);
/* The last case with that role, or NO_CASE. */
size_t plan_find_role(const struct plan *plan, const char *role);
/* The plan's settings with the case's own over them, complete. */
struct settings plan_case_settings(const struct plan *plan, size_t index);
struct trial plan_trial(const struct plan *plan, size_t index);
/* Runs the experiment's check. A case that fails it keeps the reason. */
bool plan_check(struct plan *plan, size_t index, double *memory_bytes);

/* case_record() and case_refuse() for trials as they come, whose order tells whom to blame. */
void plan_record(struct plan *plan, size_t index, size_t round, const json_t *sample);
void plan_stop(struct plan *plan, size_t index, const struct error *error);
/* For a report: a case that met trouble and is not disproved counts with the trials that it had. */
void plan_settle(struct plan *plan);
/* For a resume: every such case may run again. */
void plan_revive(struct plan *plan);

/* Gives a new case a role, which may be NULL, and settings that prevail over the plan's. */
void case_assign(struct plan_case *item, const char *role, bool optional,
                 const struct settings *own);
/* The same from its saved form, which this takes over. */
void case_restore(struct plan_case *item, json_t *extra);
/* Rounds must rise from one trial of a case to the next. */
void case_record(struct plan_case *item, size_t round, const json_t *sample);
void case_refuse(struct plan_case *item, const struct error *error);
/* Whether a sample is of the same thing as its earlier ones; a library can be upgraded, for one. */
bool case_has_identity(const struct plan_case *item, const json_t *sample, struct error *error);
/* Why it has no result, or NULL if it has one. */
const char *case_failure(const struct plan_case *item);
/* One past the round of its last trial. */
size_t case_next_round(const struct plan_case *item);
/* A new record of one trial's numbers and flags. */
json_t *case_sample(const struct plan_case *item, size_t trial);
/* A new array of the known values of a metric; the caller frees it. */
double *case_values(const struct plan_case *item, const char *metric, size_t *count);

struct interval plan_median(const struct plan *plan, size_t index, const char *metric);
/* These two pair the trials of one round. All NaN unless both cases are good. */
struct interval plan_speedup(const struct plan *plan, size_t index, size_t baseline);
struct interval plan_difference(const struct plan *plan, size_t index, size_t minus,
                                const char *metric);
enum verdict plan_verdict(const struct plan *plan, size_t index, size_t baseline);

struct paired_value {
    size_t round;
    double value;
};

/* The ratios that plan_speedup() is the median of. The caller frees them. */
struct paired_value *plan_speedups(const struct plan *plan, size_t index, size_t baseline,
                                   size_t *count);
/* Adds to an array of names, once each, what two cases differ in besides `axis`. */
void plan_add_unlike(const struct plan *plan, size_t first, size_t second, const char *axis,
                     json_t *names);

/*
 * Two figures to be told with their ratio, from the rounds that both cases had. A ratio of medians
 * is not the median of the ratios, so the second figure is what the first and the ratio make it.
 */
struct contrast {
    double first, second;
    struct interval ratio;
};

struct contrast plan_contrast(const struct plan *plan, size_t first, size_t second,
                              const char *metric);

#endif
