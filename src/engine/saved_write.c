#include "engine/saved.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "sys/outfile.h"
#include "sys/rank.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct saved {
    struct outfile *file;
    char *path;
    FILE *lines; /* That are not in the file yet. */
    char *text;
    size_t length;
    size_t trials, bytes;
    bool holds_result;
};

char *saved_pattern_for_rank(const char *pattern)
{
    if (!job_place().rank || strstr(pattern, "%r") || strstr(pattern, "%p") ||
        text_starts(pattern, "/dev/") || strcmp(pattern, "-") == 0)
        return text_copy(pattern);
    const char *dot = strrchr(pattern, '.');
    const size_t stem =
        dot && dot > pattern && !strchr(dot, '/') ? (size_t)(dot - pattern) : strlen(pattern);
    return text_format("%.*s.%%r%s", (int)stem, pattern, pattern + stem);
}

char *saved_name(const char *pattern)
{
    struct utsname system;
    uname(&system);
    const char *rank = job_place().rank;
    char *name = text_copy("");
    for (const char *at = pattern; *at; at++) {
        const bool escape = at[0] == '%' && at[1] && strchr("hpr%", at[1]);
        if (escape)
            at++;
        if (escape && *at == 'p')
            text_add(&name, "", "%ld", (long)getpid());
        else if (escape && *at != '%')
            text_add(&name, "", "%s", *at == 'h' ? system.nodename : rank ? rank : "0");
        else
            text_add(&name, "", "%c", *at);
    }
    return name;
}

static struct outfile *open_file(const char *path, enum outfile_mode mode, struct error *error)
{
    struct outfile *file = outfile_open(path, mode, error);
    if (!file)
        error_set(error, error->status, "--save: %s%s", error->message,
                  error->status == STATUS_USAGE
                      ? "; choose another name, or add --overwrite to replace it"
                      : "");
    return file;
}

struct outfile *saved_open(const char *path, bool overwrite, struct error *error)
{
    return open_file(path, overwrite ? OUTFILE_REPLACE : OUTFILE_NEW, error);
}

static struct saved *open_as(const char *path, enum outfile_mode mode, struct error *error)
{
    struct outfile *file = open_file(path, mode, error);
    if (!file)
        return NULL;
    struct saved *saved = heap_array(1, sizeof *saved);
    *saved = (struct saved){.file = file, .path = text_copy(path)};
    saved->lines = heap_require(open_memstream(&saved->text, &saved->length));
    return saved;
}

static struct saved *abandon(struct saved *saved)
{
    saved_close(saved, &(struct error){0});
    return NULL;
}

/* Takes over `record`. */
static bool add_line(struct saved *saved, json_t *record, struct error *error)
{
    char *text = value_text(record);
    json_decref(record);
    const size_t length = strlen(text) + 1;
    saved->bytes += length;
    const bool fits = length <= SAVED_LINE_MOST && (double)saved->bytes <= SAVED_BYTES_MOST &&
                      saved->trials <= SAVED_TRIALS_MOST;
    const bool added = fits && fprintf(saved->lines, "%s\n", text) > 0;
    free(text);
    if (!fits)
        return FAIL(error,
                    "%s would be too large: a file holds at most %d trials and %s, and a line %s",
                    saved->path, SAVED_TRIALS_MOST, text_size(SAVED_BYTES_MOST).text,
                    text_size(SAVED_LINE_MOST).text);
    return added || FAIL(error, "out of memory");
}

static bool write_lines(struct saved *saved, struct error *error)
{
    if (!saved->holds_result)
        return true;
    if (fflush(saved->lines) != 0)
        return FAIL(error, "out of memory");
    const bool written = outfile_write(saved->file, saved->text, saved->length, error);
    rewind(saved->lines);
    return written;
}

/* Leaves out the axes that equal those in `shared`. */
static json_t *define_case(struct plan *plan, size_t index, const json_t *shared)
{
    struct plan_case *item = &plan->cases[index];
    json_t *axes = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (item->axes, name, value) {
        if (item->experiment != plan->experiment ||
            !json_equal(value, json_object_get(shared, name)))
            json_object_set(axes, name, value);
    }
    json_t *definition = json_pack("{so sO*}", "axes", axes, "extra", item->extra);
    if (item->experiment != plan->experiment)
        record_set_text(definition, "experiment", item->experiment->name);
    if (item->baseline != NO_CASE)
        record_set_count(definition, "baseline_id", item->baseline + 1);
    item->saved = true;
    return definition;
}

struct saved *saved_create(const char *path, struct plan *plan, bool overwrite, struct error *error)
{
    if (plan->count > CASES_MOST) {
        error_set(error, STATUS_FAILED, "--save: a file holds at most %d cases, and there are %zu",
                  CASES_MOST, plan->count);
        return NULL;
    }
    struct saved *saved = open_as(path, overwrite ? OUTFILE_REPLACE : OUTFILE_NEW, error);
    if (!saved)
        return NULL;
    json_t *shared = plan->count ? plan->cases[0].axes : NULL;
    json_t *cases = json_array();
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(cases, define_case(plan, i, shared));
    json_t *header = json_pack("{si ss}", "format_version", FORMAT_VERSION, "experiment",
                               plan->experiment->name);
    json_object_update(header, plan->header);
    json_object_del(header, "cut_line");
    record_give(header, "plan",
                json_pack("{so sO* so}", "settings", plan_settings_record(plan), "axes", shared,
                          "cases", cases));
    return add_line(saved, header, error) ? saved : abandon(saved);
}

/* A last line that lacks only its line end was read as whole, and has to stay. */
static void find_the_end(struct saved *saved, FILE *contents, bool is_cut)
{
    const off_t size = ftello(contents);
    off_t start = size;
    char letter = '\0';
    while (start > 0 && pread(fileno(contents), &letter, 1, start - 1) == 1 && letter != '\n')
        start--;
    if (is_cut)
        outfile_rewind_to(saved->file, start);
    else if (start < size)
        fputc('\n', saved->lines);
    saved->bytes = (size_t)size + 1;
}

struct saved *saved_reopen(const char *path, const struct experiment *const *known,
                           struct plan **plan, struct error *error)
{
    struct saved *saved = open_as(path, OUTFILE_EXTEND, error);
    if (!saved)
        return NULL;
    FILE *contents = outfile_contents(saved->file);
    if (!contents) {
        error_set(error, STATUS_FAILED, "cannot read %s: %s", path, strerror(errno));
        return abandon(saved);
    }
    struct plan_reader reader = {.known = known};
    struct saved_visitor visitor = {.line = plan_reader_add, .context = &reader};
    const bool is_valid = saved_visit_stream(contents, path, &visitor, error);
    if ((*plan = plan_reader_finish(&reader, is_valid, visitor.cut_line))) {
        find_the_end(saved, contents, record_has((*plan)->header, "cut_line"));
        saved->trials = (*plan)->saved_trials;
        saved->holds_result = true;
    }
    fclose(contents);
    return *plan ? saved : abandon(saved);
}

bool saved_append(struct saved *saved, struct plan *plan, size_t index, size_t round,
                  json_t *sample, struct error *error)
{
    const struct plan_case *item = &plan->cases[index];
    json_t *line = json_object();
    record_set_count(line, "id", index + 1);
    record_set_count(line, "round", round);
    record_set_real(line, "elapsed_seconds", plan->elapsed_seconds);

    /* Commands that choose their cases as they go define them with the next trial. */
    size_t defined = plan->count;
    while (defined && !plan->cases[defined - 1].saved)
        defined--;
    if (defined < plan->count)
        record_give(line, "cases", json_array());
    for (; defined < plan->count; defined++)
        json_array_append_new(record_get(line, "cases"), define_case(plan, defined, NULL));

    if (item->status == STATUS_OK) {
        record_set_text(line, "status", "ok");
        json_object_set(line, "sample", sample);
    } else {
        record_set_text(line, "status", item->status == STATUS_FAILED ? "failed" : "unsupported");
        record_set_text(line, "reason", item->reason);
    }
    saved->trials++;
    saved->holds_result |= item->status == STATUS_OK || item->disproved;
    return add_line(saved, line, error) && write_lines(saved, error);
}

bool saved_close(struct saved *saved, struct error *error)
{
    if (!saved)
        return true;
    const bool closed = outfile_close(saved->file, error);
    fclose(saved->lines);
    free(saved->text);
    free(saved->path);
    free(saved);
    return closed;
}
