/* What tune can put before a program. */
#ifndef GEMMFAULT_PROGRAM_TUNE_CANDIDATE_H
#define GEMMFAULT_PROGRAM_TUNE_CANDIDATE_H

#include "engine/settings.h"
#include "program/tune/symptoms.h"

/* What has to be so for a candidate to be able to do anything. */
enum condition { ANYWHERE, WITH_TORCH, WITH_WORKERS, WITH_THP, WITH_NODES };

struct candidate {
    const char *name;
    const char *summary;        /* As the manual has it. */
    const char *malloc_library; /* As --preload names it, or NULL. */
    const char *variables;      /* Space-separated NAME=VALUE, or NULL. */
    const char *fix;            /* Space-separated options of fix, or NULL not to use it. */
    const char *wrapper;        /* Another command to put first, or NULL. */
    enum condition condition;
    unsigned addresses; /* A bit for each enum problem. */
    int priority;       /* Among those that address one, from 1. */
    bool harms_sparse;  /* It clears, or keeps, all of a table that is hardly used. */
    bool loses_zeros; /* A large new block can hold old contents, where the plain run has zeros. */
};

/* How the name of a candidate starts that is a thread count. */
#define THREADS_CANDIDATE "threads-"

/* Ends with a NULL name. */
extern const struct candidate candidates[];
const char *candidate_name(size_t index);
/* NULL if there is none of that name. */
const struct candidate *candidate_find(const char *name);

#endif
