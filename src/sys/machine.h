/*
 * The *machine* is a record of *facts*: what a reader of a result needs to know, and what a case
 * must fit. Every file is read through the one root of files.h, so a saved tree can stand in for
 * the running system, and what cannot be read is null.
 */
#ifndef GEMMFAULT_SYS_MACHINE_H
#define GEMMFAULT_SYS_MACHINE_H

#include <jansson.h>
#include <stdbool.h>

struct machine_fact {
    const char *key;
    const char *label;
    bool drifts;        /* From run to run, so that a difference between runs means nothing. */
    bool is_limit;      /* Null then means that there is none. */
    bool is_occasional; /* It applies to few machines, and is not worth a line on the others. */
};

/* Every key of the record, in order; ends with a NULL key. */
extern const struct machine_fact machine_facts[];

/* A new record. What cannot be read is null. */
json_t *machine_read(void);
/*
 * A new object that maps each stable fact that differs to its two values. Facts that are
 * themselves records are compared by field, as in "mitigations.meltdown".
 */
json_t *machine_differences(const json_t *first, const json_t *second);
/* Adds a pair to such an object, if its values differ. NULL is null. */
void difference_note(json_t *differences, const char *name, json_t *first, json_t *second);

#endif
