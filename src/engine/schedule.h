/* Runs trials in shuffled rounds, and spends further rounds only where they are wanted. */
#ifndef GEMMFAULT_ENGINE_SCHEDULE_H
#define GEMMFAULT_ENGINE_SCHEDULE_H

#include "engine/plan.h"
#include "engine/saved.h"

struct schedule {
    size_t first;       /* The cases from here on take part... */
    size_t end;         /* ...up to here, unless it is 0. If others follow, no further rounds do. */
    size_t rounds;      /* Every case gets these, whatever the time, up to TRIALS_MOST. */
    size_t most_rounds; /* Further ones stop here... */
    double time_limit;  /* ...or when the plan's elapsed seconds reach this. */
    bool stops_at_failure; /* Of a case that is not optional. */
    bool first_goes_last;  /* In each round, which is otherwise in random order. */
    bool forecasts;        /* Announces early if the first rounds will pass the time limit. */
    /* Marks the cases that deserve another round. NULL for choose_open(). */
    void (*choose)(const struct plan *plan, size_t first, bool *wanted);
    /* Optional: asked before every trial, and ends the schedule if it says no. */
    bool (*may_start)(struct plan *plan, size_t index);
    /* NULL for a process of its own; simulations put their model here. */
    json_t *(*run_trial)(const struct plan *plan, size_t index, struct error *error);
    /* Optional. `seconds_left` is NaN until it can be estimated. */
    void (*progress)(size_t round, size_t done, size_t total, double seconds_left);
    void (*announce)(const char *text); /* Optional: tells the user what is to come. */
    struct saved *saved;                /* Optional. */
};

/* Marks both cases if more trials could settle their comparison. */
void want_if_open(const struct plan *plan, size_t index, size_t baseline, bool *wanted);
void choose_open(const struct plan *plan, size_t first, bool *wanted);
void choose_all(const struct plan *plan, size_t first, bool *wanted);
/* Whether a plan whose further rounds go to open comparisons had time for more, and one of those.
 */
bool schedule_was_cut_short(const struct plan *plan);

/*
 * Continues from the trials that the plan has already, and tries a case with a setback again.
 * Returns early after an interrupt. A failed trial is recorded in its case; only a failure to save
 * is an error.
 */
bool schedule_run(struct plan *plan, const struct schedule *schedule, struct error *error);

#endif
