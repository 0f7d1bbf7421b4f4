/*
 * Settings say how cases are measured; the axes say what they are. A setting that is not given is
 * NaN, 0, false or NULL. Texts and JSON values are borrowed from the record that they were read
 * from.
 */
#ifndef GEMMFAULT_ENGINE_SETTINGS_H
#define GEMMFAULT_ENGINE_SETTINGS_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#define MARGIN_DEFAULT 5
#define SECONDS_DEFAULT 0.1
#define WINDOW_DEFAULT_MIB 256

struct settings {
    /* The schedule, and what is made of it. */
    size_t rounds;      /* That every case gets. */
    size_t most_rounds; /* Where a command sets a bound of its own on further ones. */
    double time_limit;
    bool sequential; /* The number of trials may depend on their results. */
    size_t seed;
    double margin;        /* In percent. */
    const char *baseline; /* The axis along which rows are compared. */
    const char *preset;

    /* A trial of products. */
    size_t reps;
    double memory;        /* The bytes of the window; infinite for all that the calls need. */
    double trial_seconds; /* To aim at, without `reps`. */
    bool quiet;

    /* A trial of concurrent threads. */
    double seconds;
    bool lock_time, bystander, api_stats;

    /* A run of the user's program. */
    const char *input, *prepare, *check;
    double timeout, candidate_timeout, memory_cap;
    json_t *variables, *wrapper; /* What it runs with. */
    json_t *prefix;              /* The words that do the same in a shell. */
    const char *missing;         /* A library that it needs, and that is not installed. */
    size_t min_size;             /* Of the outputs that a trace measures. */

    /* A tuning. */
    size_t runs; /* The most; 0 for any number. */
    bool exhaustive, same_output;
    bool verified_only; /* A candidate that can change results counts only if they are verified. */
    json_t *candidates, *threads; /* That the user named. */

    /* A diagnosis. */
    size_t callers;
    const char *boundary;
    double unprimed_idle;
    const char *remedy;                    /* The role of the case that this one confirms. */
    const char *named_remedy, *advice_for; /* As --remedy and --for gave them. */
    bool screens;      /* Cases may get fewer than `rounds`, where more would decide nothing. */
    bool strict_limit; /* The user gave the time limit, which then holds for all stages together. */
    const char *like, *language;
    double traced_calls, traced_fresh_calls; /* Of the shape that --shapes gave. */
    double traced_faults;                    /* Of one of its fresh calls. */
};

struct settings settings_none(void);
/* Takes those that the record gives, and leaves the others as they are. Accepts NULL. */
void settings_read(struct settings *settings, const json_t *record);
/* Changes the record wherever it says otherwise, so that keys of a newer release stay. */
void settings_write(const struct settings *settings, json_t *record);
/* Gives defaults to those that a trial cannot do without. */
void settings_complete(struct settings *settings);
/* NULL past the last. */
const char *settings_key(size_t index);

#endif
