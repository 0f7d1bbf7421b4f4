/*
 * What a run of the user's program produced: its standard output, and the files that it wrote in
 * the working folder or one below.
 *
 * That is cut into *parts*, each kept as a hash, whose order does not count. Numbers that are named
 * as times, rates or sizes of memory are no parts. A case keeps the parts that all its runs had,
 * and must have all those that the plain runs share.
 */
#ifndef GEMMFAULT_PROGRAM_RUN_OUTPUTS_H
#define GEMMFAULT_PROGRAM_RUN_OUTPUTS_H

#include "engine/plan.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Before a run: a new record of the files as they are. */
json_t *outputs_list_files(void);
/* After it: sets `outputs` and `output_digest`. */
bool outputs_describe(json_t *sample, FILE *printed, const json_t *files_before,
                      struct error *error);
/* Leaves a sample with the parts that the earlier runs of its case had too. */
void outputs_narrow(json_t *sample, const struct plan_case *item);

/* As case_failure(), which it includes. */
const char *outputs_failure(const struct plan *plan, size_t index);

/* What it says of a candidate that it has not failed. */
enum assurance {
    ASSURED_BY_CHECK,
    ASSURED_BY_OUTPUTS,        /* They hold numbers, and the plain runs agree in every part. */
    OUTPUTS_VARY,              /* Among the plain runs, in a part that may be a result. */
    OUTPUTS_CHANGED_BY_OTHERS, /* So it may have kept them only by luck. */
    OUTPUTS_HOLD_NO_RESULT,
    OUTPUTS_NOT_COMPARED,
};

enum assurance outputs_assurance(const struct plan *plan);

static inline bool outputs_are_assured(const struct plan *plan)
{
    return outputs_assurance(plan) <= ASSURED_BY_OUTPUTS;
}

/* parts.c: Cuts output into parts. */

struct parts;

struct parts *parts_new(void);
/* Reads a stream to its end. Returns a hash of all its bytes. */
uint64_t parts_read(struct parts *parts, const char *name, FILE *stream);
/* Whether there was a number among them, or anything that is not text. */
bool parts_hold_a_result(const struct parts *parts);
/* Frees them, and returns a new array of their hashes in rising order: at most 4,096. */
json_t *parts_finish(struct parts *parts);

#endif
