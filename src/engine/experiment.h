/* An experiment declares its axes and metrics and can run one trial. The engine does the rest. */
#ifndef GEMMFAULT_ENGINE_EXPERIMENT_H
#define GEMMFAULT_ENGINE_EXPERIMENT_H

#include "engine/option.h"
#include "engine/settings.h"

enum metric_kind {
    METRIC_NUMBER,   /* A row has the median of its trials. */
    METRIC_INTERVAL, /* The same with NAME_low and NAME_high, as the main metric always has. */
    METRIC_FLAG,     /* True in a row if true in every trial. */
    METRIC_FACT,     /* Any value; a row has that of its last trial. */
    METRIC_IDENTITY, /* A fact that must stay the same, or a row would mix two things. */
    METRIC_DERIVED,  /* Set on the row by the experiment's review. */
};

struct metric {
    const char *name;
    enum metric_kind kind;
};

/* What a trial, or the check before it, is given. */
struct trial {
    const json_t *axes;
    struct settings settings; /* Complete. */
    const json_t *machine;
    char *const *program; /* The user's command, where there is one. */
};

struct experiment {
    const char *name;
    const struct option_spec *const *axes;
    /* Ends with a NULL name. The first is the main one, on which speedups are taken. */
    const struct metric *metrics;
    const char *main_label;
    bool higher_is_better;
    const char *shown;  /* Space-separated metrics that a table shows by default. */
    const char *phases; /* Those that add up to the main one, if any do. */
    const char *titled; /* Axes that the title of a plot gives even at their defaults. */

    /* Optional: sets the axes of a new case in which its other axes leave no choice. */
    void (*complete)(json_t *axes);
    /* In the parent: refuses a case that is meaningless or cannot fit, and says what it needs. */
    bool (*check)(const struct trial *trial, double *memory_bytes, struct error *error);
    /* Optional: a new text, if the user should be told something before the case runs. */
    char *(*caution)(const json_t *axes);
    /* Optional: adds the variables that the trial must start with; see child/environment.h. */
    bool (*prepare_environment)(const json_t *axes, json_t *variables, struct error *error);
    bool supervises; /* `run` only starts other programs, and needs no process of its own. */
    /* In a process of its own: sets metrics in `sample`. */
    bool (*run)(const struct trial *trial, json_t *sample, struct error *error);
    /* Optional: derives metrics and warns, for one good row of `result`, then for the whole. */
    void (*review)(json_t *row, json_t *result);
    void (*conclude)(const struct settings *settings, json_t *result);
    /* Optional: adds what all `rows` have in common to `facts`, as texts by their labels. */
    void (*summarise)(const json_t *rows, json_t *facts);
};

/* `known` ends with NULL. Returns NULL if it has none of that name. */
const struct experiment *experiment_find(const struct experiment *const *known, const char *name);
size_t experiment_metric_count(const struct experiment *experiment);
/* The axis that sets this one along with others, or NULL. */
const struct option_spec *experiment_shorthand(const struct experiment *experiment,
                                               const char *axis);
/* Whether `name` is that axis, or its shorthand. */
bool experiment_sets(const struct experiment *experiment, const char *name, const char *axis);
/* The column that shows an axis: its own, or for a shorthand the first that it sets. */
const char *experiment_column_of(const struct experiment *experiment, const char *name);
/* A new record of every axis at its default. */
json_t *experiment_defaults(const struct experiment *experiment);
/* A new array of every key that a row has, in order. */
json_t *experiment_columns(const struct experiment *experiment);
/* A new array of the arguments that select `axes`, leaving out what `base` has already. */
json_t *experiment_arguments(const struct experiment *experiment, const json_t *axes,
                             const json_t *base);

#endif
