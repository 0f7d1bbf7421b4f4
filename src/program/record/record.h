/*
 * Makes a profile while a program runs. The *listener* shares two *ledgers* with the program, one
 * of calls and one of sites. The program could have written anything there, so every index and
 * length is checked. A *census* reads the kernel's counts of its processes, which costs it nothing.
 */
#ifndef GEMMFAULT_PROGRAM_RECORD_RECORD_H
#define GEMMFAULT_PROGRAM_RECORD_RECORD_H

#include "child/child.h"
#include "child/family.h"
#include "inside/shared/call_ledger.h"
#include "inside/shared/site_ledger.h"
#include "program/profile/profile.h"

/* It lasts as long as the process. */
struct listener {
    struct call_ledger *ledger;
    struct site_ledger *sites;
    time_t opened;
};

/* Makes them, and adds the variables that have a child write to them. */
bool listener_open(struct listener *listener, uint64_t measured_bytes, json_t *variables,
                   struct error *error);

/* Each adds a run to a profile that has none, and keeps a file, if there is one, up to date. */

/* Runs the program under the relay. There is no run if it could not be executed. */
bool record_program(struct profile *profile, struct profile_file *file, char *const *words,
                    uint64_t measured_bytes, struct ending *ending, struct error *error);
/* From the ledgers of one that has ended, and its sample of the program experiment. */
void record_ended(struct profile *profile, const struct listener *listener, const json_t *sample);
/* watch.c: A running process and its descendants, until it ends or gemmfault is interrupted. */
bool record_process(struct profile *profile, struct profile_file *file, pid_t process,
                    double seconds_most, struct error *error);

/* census.c */

struct census {
    struct traced_run *run;
    struct profile *profile;
    pid_t root;    /* The program's first process. */
    pid_t keeper;  /* The process that orphans fall to, or 0 if the root is only watched. */
    pid_t ignored; /* Another child of that. */
    bool has_begun;
    double root_start, unspent_seconds, took_seconds;
    struct process_counts before; /* Of a watched family, as the watch began. */
    struct known_process *known;  /* Beside each process of the run. */
    struct process_counts evicted;
    struct process_counts exited; /* What processes have told of themselves as they exited. */
};

/* `reaped` is of the processes that the keeper has waited for. False once the root has ended. */
bool census_take(struct census *census, double seconds, const struct rusage *reaped,
                 struct tick *tick);
/* How long after a tick at that time the next is due. */
double census_interval(const struct census *census, double seconds);
void census_free(struct census *census);

/* shapes.c: The calls in a ledger. */

/* Replaces the run's. Returns a new array with the shape of each measured entry, or NULL. */
const struct traced_shape **shapes_from_ledger(struct profile *profile, struct traced_run *run,
                                               const struct call_ledger *ledger);

/* samples.c: The ledger of sites. */

struct site_reader;

/* The caller frees it. */
struct site_reader *site_reader_new(struct profile *profile, struct traced_run *run,
                                    const struct listener *listener);
/* Adds bursts for what is new since the last time. A tick has to follow. */
void site_reader_poll(struct site_reader *reader, int64_t start_ns, bool is_last);
/* Names the new samples, and brings all that is not counted by bursts up to date. */
void site_reader_describe(struct site_reader *reader, const struct traced_shape *const *shapes);
/* The name of a region, by the number that the program has for it; or NULL. */
const char *site_reader_region(const struct site_reader *reader, size_t number);
/* All that has faulted, or may have. */
double site_reader_bytes(const struct site_reader *reader);

/* answers.c: The program's questions about its regions. Each has a number. */

/* Fills in the latest LEDGER_QUESTIONS numbers, and tells whether any is unanswered. */
bool questions_take(const struct site_ledger *ledger, uint32_t *numbers);
/* Those, from a profile that has been brought up to date since. */
void questions_answer(struct site_ledger *ledger, const uint32_t *numbers,
                      const struct site_reader *reader, const struct profile *profile);

/*
 * frames.c: From the frames in a ledger to records with the members of a frame. One of them may
 * also have the sample's `callee`.
 */

struct frame_request {
    const struct site_ledger *ledger;
    const struct ledger_stack *const *stacks;
    size_t count;
    bool wants_source;
    time_t started; /* A script that was written later is no longer the one that runs. */
};

/*
 * A new array with an array of frames, innermost first, for each of those stacks. If native frames
 * cannot be named, `unresolved` is set to a new text that says why.
 */
json_t *frames_resolve(const struct frame_request *request, char **unresolved);

/* source.c: The text of the user's code. Each returns a new text, or NULL if there is none. */

/* As the file has it, unless that was written after that time. */
char *source_line(const char *path, size_t number, time_t written_by);
/* The same from a text, whose first line has the number 0. */
char *source_line_in(const char *text, size_t number);
/* Fit to be saved and shown. It trims its argument. */
char *source_shortened(char *line);
/* What an expression of Python does last, as in "np.roll" or "operator+". */
char *source_callee(const char *expression);

/* price.c: What fresh memory costs on this machine. */

/* These set the run's, in about a hundredth of that time, and from two to fifty milliseconds. */
void price_small_pages(struct traced_run *run, double run_seconds);
void price_huge_pages(struct traced_run *run, double run_seconds);
/* Further seconds for a GiB that two threads read before they write it. */
void price_reads(struct traced_run *run);
/* Seconds for a call of sched_yield(). */
double price_of_yield(void);
/* The faults that preloading with those variables adds to a program; NaN if that is unknown. */
double price_of_preloading(const json_t *variables);

#endif
