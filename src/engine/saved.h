/* Saved results: JSON Lines, a header and then a line for each trial. See docs/format.md. */
#ifndef GEMMFAULT_ENGINE_SAVED_H
#define GEMMFAULT_ENGINE_SAVED_H

#include "engine/plan.h"

enum { FORMAT_VERSION = 1, SAVED_TRIALS_MOST = 2000000, SAVED_LINE_MOST = 128 << 20 };
#define SAVED_BYTES_MOST 0x1p31

struct saved;

/* A file name with %h, %p, %r and %% expanded. The caller frees it. */
char *saved_name(const char *pattern);

/*
 * Under mpirun or srun, adds ".%r" to a pattern that would give every rank one name. The caller
 * frees it.
 */
char *saved_pattern_for_rank(const char *pattern);

/*
 * For a plan with the cases that it has so far. Nothing is written until a trial has a result, if
 * only a wrong one, so a run that comes to nothing leaves the name as it was. NULL with the reason.
 */
struct saved *saved_create(const char *path, struct plan *plan, bool overwrite,
                           struct error *error);
/* Locks a file, and then reads its plan. The next trial takes the place of a line that was cut. */
struct saved *saved_reopen(const char *path, const struct experiment *const *known,
                           struct plan **plan, struct error *error);
/* Adds a trial's sample, or the reason why its case stopped. */
bool saved_append(struct saved *saved, struct plan *plan, size_t index, size_t round,
                  json_t *sample, struct error *error);
/* Adds, at once, every trial of a plan whose cases were not measured by a schedule. */
bool saved_append_all(struct saved *saved, struct plan *plan, struct error *error);
/* Accepts NULL. */
bool saved_close(struct saved *saved, struct error *error);

/* Whether the path is a file that starts as a saved one does. */
bool saved_is_at(const char *path);
/*
 * A new plan of the `known` experiments, or NULL with the reason. If the last line was cut, its
 * header has `cut_line`. The path "-" is standard input.
 */
struct plan *saved_read(const char *path, const struct experiment *const *known,
                        struct error *error);
/* The same from an open stream. */
struct plan *saved_read_stream(FILE *stream, const char *path,
                               const struct experiment *const *known, struct error *error);

#endif
