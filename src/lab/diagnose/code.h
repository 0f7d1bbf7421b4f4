/* Code that applies a remedy in a user's own program, whole enough to be committed. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_CODE_H
#define GEMMFAULT_LAB_DIAGNOSE_CODE_H

#include "lab/diagnose/evidence.h"

/* The values of --language, in the order of the enum. */
#define LANGUAGE_WORDS "c c++ fortran numpy torch julia"

enum language {
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_FORTRAN,
    LANGUAGE_NUMPY,
    LANGUAGE_TORCH,
    LANGUAGE_JULIA,
    LANGUAGE_SHELL, /* A command line that does the same for a program in any language. */
    LANGUAGE_COUNT
};

/* As JSON and --language have it. */
const char *language_name(enum language language);
/* C for NULL, or for a name that is unknown. */
enum language language_named(const char *name);

struct code {
    char *in[LANGUAGE_COUNT]; /* NULL where there is none. */
    bool numpy_does_it;       /* By itself, so that there is nothing to write. */
    json_t *prefix; /* Words to put before a program; none if the remedy is about the output. */
    json_t *fix;    /* The options of fix that do the same, or NULL. */
};

struct code code_to_reuse(const struct reading *remedy);
/* For any other remedy. */
struct code code_of(const struct reading *remedy, const struct reading *given);
void code_free(struct code *code);

/* These allocate a fresh output as `remedy` did. The caller frees them. */
char *code_fresh_c(const struct reading *remedy);
char *code_fresh_numpy(const struct reading *remedy);
/* The includes, and the static functions with which C can prefault as it did. */
char *code_prefault_helpers(const struct reading *remedy);
bool code_prefaults_in_parallel(const struct reading *remedy);
/* As NumPy and PyTorch call the element. */
const char *code_dtype(const struct shape *shape);

#endif
