/* The course that every measuring command takes: a plan, its trials, and the result. */
#ifndef GEMMFAULT_CMD_MEASURE_H
#define GEMMFAULT_CMD_MEASURE_H

#include "cmd/command.h"
#include "cmd/destination.h"
#include "engine/plan.h"
#include "engine/product.h"
#include "engine/saved.h"
#include "engine/schedule.h"

/* What a command does unless told otherwise. */
struct effort {
    size_t rounds;
    double time_limit; /* For further rounds; 0 if there are none. */
};

/* What cases are like where the command line is silent. Any may be NULL or 0. */
struct presets {
    json_t *lists;
    case_filler *fill;
    double time_limit, trial_seconds;
};

/* New records of what a result starts with, and of the options that are saved with it. */
json_t *measure_new_header(const struct invocation *call);
json_t *measure_settings(const struct invocation *call);
/* A new plan with no cases, for this machine and these options. */
struct plan *measure_new_plan(const struct invocation *call, const struct experiment *experiment,
                              struct effort effort);
/* Adds the product of the lists on the command line and the presets, which it takes over. */
bool measure_add_cases(const struct invocation *call, struct plan *plan, struct presets presets,
                       struct error *error);

/* Runs trials, starting from a schedule with the plan's rounds, limit, file and progress. */
typedef bool conductor(struct plan *plan, struct schedule schedule, struct error *error);
/*
 * Measures, delivers, frees the plan, and returns the exit status. `saved` is the file of a plan
 * that is resumed, which it closes. That and `conduct` may be NULL.
 */
int measure(const struct invocation *call, struct plan *plan, struct saved *saved,
            conductor *conduct);
/* Opens the destination, and the file of --save if there is one and `*saved` is still NULL. */
bool measure_open(const struct invocation *call, struct plan *plan, FILE *standard,
                  struct destination *to, struct saved **saved, struct error *error);
/* Concludes and lays out as the command does that made the plan. */
void measure_present(const struct plan *plan, struct page *page);
/* The same, and delivers the page. */
int measure_deliver(struct destination *to, struct plan *plan);
/* A new array of the columns of a plan's rows. */
json_t *measure_columns(const struct plan *plan);

/*
 * tabulate.c: What the commands that take lists share: the product of cases, --dry-run and
 * --resume.
 */

/* Takes over the presets. */
int tabulate(const struct invocation *call, struct presets presets);

/* likeness.c: Cases of the gemm experiment that are like a user's program: --shapes and --like. */

bool likeness_presets(const struct invocation *call, struct presets *presets, struct error *error);
/* For a command of one case: adds it, and refuses it if it is meaningless. */
bool likeness_add_case(const struct invocation *call, struct plan *plan, struct error *error);

/* A new array of the options for a shape that trace saw. NULL if there is none. */
json_t *likeness_arguments(const json_t *row);

/* probe.c: Tiny trials that show what works here. */

/* Adds a case with that value on that axis, and returns its index. */
size_t probe_add(struct plan *plan, const struct experiment *experiment, const char *axis,
                 const char *value);
/*
 * A new array of the installed builds of a BLAS. Each has its short `name`, its `file`, and either
 * what it says of itself on all CPUs, or a `reason`.
 */
json_t *probe_builds(const struct invocation *call);

/* resume.c: --resume: the saved plan in place of a new one, if the two agree. */

/*
 * With --resume, puts the saved plan in `*plan` and its locked file in `*saved`, or says why not.
 * `suits` is the command's own check of that plan, or NULL.
 */
bool resume_if_asked(const struct invocation *call, struct plan **plan, struct saved **saved,
                     bool (*suits)(const struct plan *plan, struct error *error),
                     struct error *error);

/*
 * conditions.c: What results depend on besides their plan. A resume has to find all of it as it
 * was.
 */

/* A new record, for a plan's header, of those that the machine's own record lacks. */
json_t *conditions_read(const struct experiment *experiment);
/* These two are false with the difference. The first compares the record and the machine. */
bool conditions_are_the_same(const struct plan *saved, const json_t *machine, struct error *error);
/* This one runs a brief trial for each library and thread count that the plan has measured. */
bool conditions_give_the_same_trials(const struct plan *saved, struct error *error);

#endif
