/* What tune can put before a program. */
#ifndef GEMMFAULT_PROGRAM_TUNE_CANDIDATE_H
#define GEMMFAULT_PROGRAM_TUNE_CANDIDATE_H

#include "engine/settings.h"
#include "program/tune/standing.h"

/* What has to be so for a candidate to be able to do anything. */
enum condition {
    WITH_GLIBC = 1,
    WITH_THP = 2,
    WITH_THP_ON_REQUEST = 4, /* They come only where they are asked for. */
    WITH_GLIBC_HUGE = 8,     /* glibc can ask for them. */
    WITH_WORKERS = 16,
    WITH_NODES = 32,
};

struct candidate {
    const char *name;
    const char *summary;        /* As the manual has it. */
    const char *malloc_library; /* As --preload names it, or NULL. */
    const char *variables;      /* Space-separated NAME=VALUE, or NULL. */
    const char *fix;            /* Space-separated options of fix, or NULL not to use it. */
    const char *wrapper;        /* Another command to put first, or NULL. */
    const char *allocator;      /* The built-in one that it is for, or NULL. */
    unsigned conditions;
    unsigned addresses;   /* A bit for each enum problem. */
    int priority;         /* Among those that address one, from 1. */
    bool harms_sparse;    /* It clears, or keeps, all of a table that is hardly used. */
    bool gains_otherwise; /* Than by taking fewer faults. */
    bool loses_zeros; /* A large new block can hold old contents, where the plain run has zeros. */
};

/* How the name of a candidate starts that is a thread count. */
#define THREADS_CANDIDATE "threads-"

/* Ends with a NULL name. */
extern const struct candidate candidates[];
const char *candidate_name(size_t index);
/* NULL if there is none of that name. */
const struct candidate *candidate_find(const char *name);

/*
 * New settings for a case of the program experiment: the `variables` and the `wrapper` that it runs
 * with, and the `prefix` that does the same before `program` in a shell.
 */

struct settings candidate_treatment(const struct candidate *candidate, const char *program);
struct settings threads_treatment(size_t threads, const char *program);
struct settings plain_treatment(void);
void treatment_free(struct settings *treatment);

/*
 * A new array of the lines that put a treatment in force for the rest of a batch script; NULL if it
 * takes a command before the program.
 */
json_t *treatment_script(const struct settings *treatment);

/* selection.c: Which candidates a tuning tries. */

enum { CANDIDATES_MOST = 32, SCREENED_MOST = 6 };

/* Whether faults could cost enough for a cure to pass the margin. True if that is unknown. */
bool selection_is_worthwhile(const struct plan *plan);
/* Whether a candidate is tried, and may lead, whatever it does to the faults. */
bool selection_is_unconditional(const struct plan *plan, const char *name);
/* After the first run: fills in those to try, the most promising first, and returns how many. */
size_t selection_of(const struct plan *plan,
                    const struct candidate *chosen[static CANDIDATES_MOST]);
/* What it needs and this machine lacks, or NULL. */
const char *candidate_lacks(const struct candidate *candidate);

#endif
