/* The members of a profile's structs that are saved, under their own names. */
#ifndef GEMMFAULT_PROGRAM_PROFILE_FIELDS_H
#define GEMMFAULT_PROGRAM_PROFILE_FIELDS_H

#include "program/profile/profile.h"

enum {
    PROFILE_FORMAT = 2,
    RUNS_MOST = 100000,
    DEPTH_MOST = 4096,
    REGIONS_MOST = 16384,
    TICKS_READ_MOST = 1024
};

struct field {
    const char *key; /* NULL ends a list. */
    size_t offset;
    enum { FIELD_NUMBER, FIELD_FLAG, FIELD_TEXT } kind;
};

/* References to other records are not among them. */
extern const struct field frame_fields[], run_fields[], call_fields[], sample_fields[],
    process_fields[], region_fields[], tick_fields[], burst_fields[];

/* A new record, without what is unknown. */
json_t *fields_record(const struct field *fields, const void *item);
/* Sets those members that the record has a key for. */
void fields_update(const struct field *fields, void *item, const json_t *record,
                   struct profile *profile);
/* Sets them all, to unknown if the record, which may be NULL, lacks them. */
void fields_read(const struct field *fields, void *item, const json_t *record,
                 struct profile *profile);

/* A burst is an array: its sample's id, and then its fields in their order. */
json_t *burst_array(const struct burst *burst);
/* All but its sample. */
struct burst burst_of_array(const json_t *array);

/* format1.c: That format has *cases*, defined in the header or beside a trial, and a trial of each.
 */

/* Adds what a line has to an array of cases. */
bool format1_collect(json_t *cases, const json_t *line, struct error *error);
void format1_add_runs(struct profile *profile, const json_t *cases, const json_t *machine);

#endif
