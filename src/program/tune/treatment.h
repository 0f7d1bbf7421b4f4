/*
 * New settings for a case of the program experiment: the `variables` and the `wrapper` that it runs
 * with, and the `prefix` that does the same before `program` in a shell.
 */
#ifndef GEMMFAULT_PROGRAM_TUNE_TREATMENT_H
#define GEMMFAULT_PROGRAM_TUNE_TREATMENT_H

#include "program/tune/candidate.h"

struct settings candidate_treatment(const struct candidate *candidate, const char *program);
struct settings threads_treatment(size_t threads, const char *program);
struct settings plain_treatment(void);
void treatment_free(struct settings *treatment);

/*
 * A new array of the lines that put a treatment in force for the rest of a batch script; NULL if it
 * takes a command before the program.
 */
json_t *treatment_script(const struct settings *treatment);

#endif
