/* Cuts a program's output into the parts that program/run/outputs.h compares. */
#ifndef GEMMFAULT_PROGRAM_RUN_PARTS_H
#define GEMMFAULT_PROGRAM_RUN_PARTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct parts;

struct parts *parts_new(void);
/* Reads a stream to its end. Returns a hash of all its bytes. */
uint64_t parts_read(struct parts *parts, const char *name, FILE *stream);
/* Whether there was a number among them, or anything that is not text. */
bool parts_hold_a_result(const struct parts *parts);
/* Frees them, and returns a new array of their hashes in rising order: at most 4,096. */
json_t *parts_finish(struct parts *parts);

#endif
