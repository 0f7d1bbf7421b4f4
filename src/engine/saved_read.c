#include "engine/saved.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool add_cases(struct plan *plan, const json_t *definitions, json_t *shared,
                      const struct experiment *const *known, struct error *error)
{
    const size_t total = plan->count + json_array_size(definitions);
    if (total > CASES_MOST)
        return FAIL(error, "a plan holds at most %d cases", CASES_MOST);
    json_t *defaults = experiment_defaults(plan->experiment);
    json_object_update_existing(defaults, shared);
    bool valid = true;
    for (size_t i = 0; valid && i < json_array_size(definitions); i++) {
        const json_t *definition = json_array_get(definitions, i);
        const bool foreign = record_has(definition, "experiment");
        const struct experiment *experiment =
            foreign ? experiment_find(known, record_text(definition, "experiment"))
                    : plan->experiment;
        json_t *given = record_get(definition, "axes");
        json_t *extra = record_get(definition, "extra");
        const size_t baseline_id = record_count(definition, "baseline_id");
        if (!experiment || !json_is_object(given) || (extra && !json_is_object(extra)) ||
            baseline_id > total) {
            valid = FAIL(error, "case %zu is not well defined", plan->count + 1);
            break;
        }
        /* An axis that is newer than the file is at its default. */
        json_t *axes = foreign ? experiment_defaults(experiment) : json_copy(defaults);
        json_object_update_existing(axes, given);
        const size_t index =
            plan_add(plan, experiment, axes, baseline_id ? baseline_id - 1 : NO_CASE);
        case_restore(&plan->cases[index], json_incref(extra));
        plan->cases[index].saved = true;
    }
    json_decref(defaults);
    return valid;
}

bool saved_check_version(const json_t *line, size_t newest, struct error *error)
{
    const size_t version = record_count(line, "format_version");
    if (version > newest)
        return FAIL(
            error,
            "it has format version %zu, and this gemmfault reads up to %zu; use a newer gemmfault",
            version, newest);
    return (version && json_is_object(record_get(line, "machine"))) ||
           FAIL(error, "this is not the header that --save writes");
}

static bool read_header(json_t *line, struct plan **plan, const struct experiment *const *known,
                        struct error *error)
{
    const struct experiment *experiment = experiment_find(known, record_text(line, "experiment"));
    if (!experiment && record_has(line, "format_version") && record_has(line, "experiment"))
        return FAIL(error, "it holds a '%s', which is no experiment that this gemmfault can run",
                    record_text(line, "experiment"));
    if (!saved_check_version(line, FORMAT_VERSION, error))
        return false;
    const json_t *stored = record_get(line, "plan");
    json_t *settings = record_get(stored, "settings");
    if (!experiment || !json_is_object(settings))
        return FAIL(error, "this is not the header that --save writes");
    json_t *header = json_copy(line);
    json_object_del(header, "plan");
    *plan = plan_new(experiment, header, json_incref(settings));
    return add_cases(*plan, record_get(stored, "cases"), record_get(stored, "axes"), known, error);
}

static bool read_trial(const json_t *line, struct plan *plan, const struct experiment *const *known,
                       struct error *error)
{
    if (record_has(line, "format_version"))
        return FAIL(error, "a second header; keep one run in each file");
    if (++plan->saved_trials > SAVED_TRIALS_MOST)
        return FAIL(error, "a file holds at most %d trials", SAVED_TRIALS_MOST);
    if (record_has(line, "cases") &&
        !add_cases(plan, record_get(line, "cases"), NULL, known, error))
        return false;
    const size_t id = record_count(line, "id");
    if (!id || id > plan->count)
        return FAIL(error, "the trial belongs to no case of the plan");
    const struct plan_case *item = &plan->cases[id - 1];
    plan->elapsed_seconds = fmax(plan->elapsed_seconds, record_real(line, "elapsed_seconds"));
    if (record_is(line, "status", "failed") || record_is(line, "status", "unsupported")) {
        struct error refusal;
        error_set(&refusal,
                  record_is(line, "status", "failed") ? STATUS_FAILED : STATUS_UNSUPPORTED, "%s",
                  record_text(line, "reason"));
        plan_stop(plan, id - 1, &refusal);
        return true;
    }
    const json_t *sample = record_get(line, "sample");
    const size_t round = record_count(line, "round");
    if (!record_is(line, "status", "ok") || !json_is_object(sample))
        return FAIL(error,
                    "a trial has the status ok and a sample, or the status failed or unsupported");
    if (round < case_next_round(item) || round >= TRIALS_MOST)
        return FAIL(error, "round %zu of case %zu is repeated, out of order or past %d", round, id,
                    TRIALS_MOST - 1);
    plan_record(plan, id - 1, round, sample);
    return true;
}

bool plan_reader_add(void *reader, json_t *line, struct error *error)
{
    struct plan_reader *own = reader;
    return own->plan ? read_trial(line, own->plan, own->known, error)
                     : read_header(line, &own->plan, own->known, error);
}

struct plan *plan_reader_finish(const struct plan_reader *reader, bool is_valid, size_t cut_line)
{
    if (!is_valid) {
        plan_free(reader->plan);
        return NULL;
    }
    if (cut_line)
        record_set_count(reader->plan->header, "cut_line", cut_line);
    plan_settle(reader->plan);
    return reader->plan;
}

struct saved_reader {
    FILE *stream;
    size_t number; /* Of the line that it has. */
    double bytes;  /* Of the file, so far. */
    char *text;
    size_t length, capacity;
    bool ended, too_large, has_header;
};

/* A byte of 0 spoils the line, so nothing after one is kept. False at the end of the file. */
static bool read_line(struct saved_reader *reader)
{
    size_t count = 0;
    int letter = 0;
    reader->length = 0;
    while (letter != '\n' && count <= SAVED_LINE_MOST &&
           (letter = getc_unlocked(reader->stream)) != EOF) {
        if (count++ && !reader->text[reader->length - 1])
            continue;
        if (reader->length + 1 >= reader->capacity)
            reader->text =
                heap_require(realloc(reader->text, reader->capacity += 4096 + count / 2));
        reader->text[reader->length++] = (char)letter;
        reader->text[reader->length] = '\0';
    }
    reader->number += count > 0;
    reader->bytes += (double)count;
    reader->ended = letter == '\n';
    reader->too_large = count > SAVED_LINE_MOST || reader->bytes > SAVED_BYTES_MOST;
    return count > 0;
}

/* The next line that is not blank. `value` is NULL if that is not JSON. */
static bool read_value(struct saved_reader *reader, json_t **value, json_error_t *syntax)
{
    while (read_line(reader)) {
        const size_t mark =
            reader->number == 1 && text_starts(reader->text, "\xef\xbb\xbf") ? 3 : 0;
        if (mark + strspn(reader->text + mark, " \t\r\n") < reader->length || reader->too_large) {
            *value = json_loadb(reader->text + mark, reader->length - mark, 0, syntax);
            return true;
        }
    }
    return false;
}

static bool read_lines(struct saved_reader *reader, struct saved_visitor *visitor,
                       struct error *error)
{
    bool valid = true;
    json_t *line;
    json_error_t syntax;
    while (valid && read_value(reader, &line, &syntax)) {
        if (reader->too_large)
            valid = FAIL(error, "a saved file holds at most %s, and a line of it %s",
                         text_size(SAVED_BYTES_MOST).text, text_size(SAVED_LINE_MOST).text);
        else if (!line && reader->has_header && !reader->ended)
            visitor->cut_line = reader->number;
        else if (!line && !reader->has_header && text_among(text_trim(reader->text), "{"))
            valid = FAIL(
                error,
                "this looks like the output of --format json; only a file from --save can be read");
        else if (!line)
            valid = FAIL(error, "not a line of JSON in UTF-8, as --save writes (%s)", syntax.text);
        else
            valid = visitor->line(visitor->context, line, error);
        reader->has_header = true;
        json_decref(line);
    }
    return valid && (!ferror(reader->stream) || FAIL(error, "%s", strerror(errno)));
}

bool saved_visit_stream(FILE *stream, const char *path, struct saved_visitor *visitor,
                        struct error *error)
{
    struct saved_reader reader = {.stream = stream};
    const bool valid = read_lines(&reader, visitor, error);
    free(reader.text);
    if (!valid)
        error_set(error, error->status, "%s, line %zu: %s", path, reader.number, error->message);
    return valid && (reader.has_header || FAIL(error, "%s is empty", path));
}

bool saved_is_at(const char *path)
{
    struct stat facts;
    struct saved_reader reader = {
        .stream = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "re") : NULL};
    if (!reader.stream)
        return false;
    json_t *first = NULL;
    read_value(&reader, &first, NULL);
    const bool saved = record_has(first, "format_version") && !record_has(first, "rows");
    json_decref(first);
    free(reader.text);
    fclose(reader.stream);
    return saved;
}

bool saved_visit(const char *path, struct saved_visitor *visitor, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return saved_visit_stream(stdin, "standard input", visitor, error);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    struct stat facts = {0};
    fstat(fileno(stream), &facts);
    bool valid;
    if (!S_ISREG(facts.st_mode) && !S_ISFIFO(facts.st_mode))
        valid = FAIL(error, "%s is a directory or a device, not a saved file", path);
    else if ((double)facts.st_size > SAVED_BYTES_MOST)
        valid = FAIL(error, "%s has %s; a saved file holds at most %s", path,
                     text_size((double)facts.st_size).text, text_size(SAVED_BYTES_MOST).text);
    else
        valid = saved_visit_stream(stream, path, visitor, error);
    fclose(stream);
    return valid;
}

struct plan *saved_read(const char *path, const struct experiment *const *known,
                        struct error *error)
{
    struct plan_reader reader = {.known = known};
    struct saved_visitor visitor = {.line = plan_reader_add, .context = &reader};
    const bool is_valid = saved_visit(path, &visitor, error);
    return plan_reader_finish(&reader, is_valid, visitor.cut_line);
}
