/*
 * A *profile* is all that a trace saves: one *run* of a program, or one for each rank of a job. It
 * holds counts and prices, from which trace/ derives every cost and verdict. See docs/format.md.
 *
 * A run has *ticks*, which are the kernel's counts at some moment, and *samples*, which are the
 * blocks of one kind from one *stack*. A *burst* is what was seen of a sample between two moments.
 * Texts, frames, stacks and the *shapes* of BLAS calls stand once, and belong to the profile.
 *
 * Times are seconds since the run began. What was not recorded is NaN, or "" for a text.
 */
#ifndef GEMMFAULT_PROGRAM_PROFILE_PROFILE_H
#define GEMMFAULT_PROGRAM_PROFILE_PROFILE_H

#include "base/error.h"
#include "base/heap.h"

#include <jansson.h>

/* As the header of a saved file has it under `experiment`. */
#define PROFILE_NAME "trace"

struct frame {
    size_t id;                            /* From 1, as those of stacks and shapes are. */
    const char *function, *file, *object; /* The object of a frame of R is its package. */
    const char *language;                 /* Where a runtime has told it. */
    const char *source;                   /* The text of the user's own line. */
    double line;
    bool own;
};

struct call_stack {
    size_t id, depth;
    const struct frame *frames[]; /* Innermost first. */
};

#define TRACED_AXES "routine n m k type beta layout trans pad blas batch square uplo"

struct traced_shape {
    size_t id;
    json_t *axes; /* Those that are known, and whether its calls were `measured`. */
};

struct call_counts {
    const struct traced_shape *shape;
    double calls, fresh_calls, ambiguous_calls, total_seconds, total_faults;
    double huge_samples, huge_share, offset, threads;
    const char *huge;
};

struct stack_sample {
    const struct call_stack *stack; /* Empty for those that were not kept apart. */
    /* malloc, calloc, aligned, small, mmap, file or call; unknown where a process was watched. */
    const char *kind;
    const char *callee; /* As the user's line of Python spells it. */
    double pending_bytes, bytes_min, bytes_max;
    double huge_share, faulting_threads, faults_per_page;
};

/* That sample called the shape, or allocated its output. */
struct shape_link {
    size_t sample;
    const struct traced_shape *shape;
};

/* A fault is seen only at the next look at its block, so it came at some time in between. */
struct burst {
    size_t sample;
    double from, to; /* The second is the time of a tick. */
    double blocks, faulted_bytes, refaulted_bytes, curable_bytes, import_faults;
    double
        later_bytes; /* New memory, in blocks that were not the first of their stack and process. */
    double stranded_bytes; /* First touches, while as much freed memory lay unused in the heap. */
};

/* About what a disk takes to seek. No longer wait is put down to one major fault. */
#define MAJOR_FAULT_SECONDS_MOST 0.01

/* Of all processes together, and since the start. */
struct tick {
    double seconds, faults, major_faults, user_seconds, system_seconds;
    double busy_seconds;               /* In which any of them ran. */
    double file_seconds;               /* In which they seem to have waited for major faults. */
    double resident_bytes, peak_bytes; /* The second is that of the largest process. */
};

struct traced_process {
    double pid, parent;
    const char *name;
    double start_seconds, end_seconds; /* It was first and last seen then. */
    double faults, user_seconds, system_seconds, peak_bytes;
    double faulted_bytes, refaulted_bytes;
};

/* A time that the program has named. Its processes count apart, so their seconds add up. */
struct traced_region {
    const char *name;
    double entries, seconds, faults, major_faults, user_seconds, system_seconds;
    struct burst *bursts; /* One for each sample that has a part in it. They have no times. */
    size_t burst_count;
};

struct traced_run {
    double rank, ranks;
    const char *host, *job, *launcher;

    double page_bytes, thp_bytes, cpus, numa_nodes;
    const char *thp_enabled;
    bool free_page_reporting;
    double small_seconds_per_gib, huge_seconds_per_gib, read_first_seconds_per_gib;

    double yield_seconds, startup_faults, process_concurrency;
    double own_faults;      /* Of the preloaded libraries, as they were loaded. */
    double bystander_share; /* Of the run, in which a first thread computed and hardly faulted. */
    double programs, abstainers;
    bool sampled, in_workers, under_fix, lost_regions;
    bool watched; /* From outside, through /proc. */
    const char *unobserved, *unresolved, *unseen_routines;
    bool damaged; /* It is from a file of format 1 that has lost some samples. */

    bool ended;
    const char *failure;

    struct call_counts *calls;
    struct stack_sample *samples;
    struct shape_link *links;
    struct traced_process *processes;
    struct traced_region *regions;
    json_t *region_places; /* By their names. */
    struct tick *ticks;    /* In rising time. */
    struct burst *bursts;  /* In the order of their ticks. */
    size_t call_count, sample_count, link_count, process_count, tick_count, burst_count;
    size_t region_count, thinnings;
};

struct profile {
    json_t *header;  /* As a result starts, with `settings`. */
    size_t cut_line; /* Of a file whose last line was cut; or 0. */
    bool is_cut;     /* A file had no last record. */
    struct traced_run **runs;
    struct frame **frames;
    struct call_stack **stacks;
    struct traced_shape **shapes;
    size_t run_count, frame_count, stack_count, shape_count;
    json_t *texts, *frame_ids, *stack_ids, *shape_ids;
};

/* Takes over the header, which may be NULL until a file is read. */
struct profile *profile_new(json_t *header);
/* Accepts NULL. */
void profile_free(struct profile *profile);
/* A new run on that machine, of which nothing else is known. */
struct traced_run *profile_add_run(struct profile *profile, const json_t *machine);
void profile_drop_last_run(struct profile *profile);
/* Leaves out all that was read from source files. */
void profile_drop_source(struct profile *profile);

/* Each returns the profile's own copy. */
const char *profile_text(struct profile *profile, const char *text);
/* From a record of its members. */
const struct frame *profile_frame(struct profile *profile, const json_t *record);
const struct call_stack *profile_stack(struct profile *profile, const struct frame *const *frames,
                                       size_t depth);
/* From an array of those records, which may be NULL. */
const struct call_stack *profile_stack_of(struct profile *profile, const json_t *records);
const struct traced_shape *profile_shape(struct profile *profile, const json_t *axes,
                                         bool measured);

/* The only one of a run that is known by its sample of the program experiment. */
struct tick tick_of_sample(const json_t *sample);
/* The bursts that have been added since the last tick become this one's. */
void run_add_tick(struct traced_run *run, struct tick tick);
/* Joins ticks, and their bursts, if there are too many, so that any run has a bounded size. */
void run_thin(struct traced_run *run);
/* NULL if it has none of that name. */
struct traced_region *run_region(const struct traced_run *run, const char *name);
/* That one, or a new one. The name is one of the profile's texts. Valid until the next is added. */
struct traced_region *run_add_region(struct traced_run *run, const char *name);
/* Of a run that has one. */
const struct tick *run_last_tick(const struct traced_run *run);
void burst_add(struct burst *sum, const struct burst *more, double share);
void call_counts_add(struct call_counts *sum, const struct call_counts *more);

/* write.c: Saving, in format 2. */

struct profile_file;

/* Nothing is written until the first update. NULL with the reason. */
struct profile_file *profile_file_open(const char *path, bool overwrite, struct error *error);
/* Adds what is new of a run that goes on. A failure is left to profile_file_close(). */
void profile_file_update(struct profile_file *file, const struct profile *profile);
/* Completes the file; or, without a profile, leaves it as it is. Accepts NULL. */
bool profile_file_close(struct profile_file *file, const struct profile *profile,
                        struct error *error);

/* read.c: Reading either format. A profile takes any number of files, if they are of one job. */

struct profile_reader;

struct profile_reader *profile_reader_new(struct profile *profile);
bool profile_reader_add(struct profile_reader *reader, json_t *line, struct error *error);
/* Frees the reader. `cut_line` is the number of a last line that was cut, or 0. */
bool profile_reader_finish(struct profile_reader *reader, size_t cut_line, struct error *error);

#endif
