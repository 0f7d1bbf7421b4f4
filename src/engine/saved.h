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

/* For lines that are not a plan's. NULL with the reason. */
struct outfile *saved_open(const char *path, bool overwrite, struct error *error);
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
/* Accepts NULL. */
bool saved_close(struct saved *saved, struct error *error);

/* Whether the path is a file that starts as a saved one does. */
bool saved_is_at(const char *path);

/* What is done with each line of a file. A last line that was cut only leaves its number. */
struct saved_visitor {
    bool (*line)(void *context, json_t *line, struct error *error);
    void *context;
    size_t cut_line;
};

/* False with the reason, which names the line. The path "-" is standard input. */
bool saved_visit(const char *path, struct saved_visitor *visitor, struct error *error);
bool saved_visit_stream(FILE *stream, const char *path, struct saved_visitor *visitor,
                        struct error *error);
/* Whether a line is a header, of a version up to that. */
bool saved_check_version(const json_t *line, size_t newest, struct error *error);

/* The context of a visitor that makes a plan of the `known` experiments. */
struct plan_reader {
    const struct experiment *const *known;
    struct plan *plan;
};

bool plan_reader_add(void *reader, json_t *line, struct error *error);
/* The plan, whose header has any `cut_line`; or NULL, and then it is freed. */
struct plan *plan_reader_finish(const struct plan_reader *reader, bool is_valid, size_t cut_line);
/* Those steps in one. */
struct plan *saved_read(const char *path, const struct experiment *const *known,
                        struct error *error);

#endif
