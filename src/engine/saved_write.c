#include "engine/saved.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "sys/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

struct saved {
    int file;
    char *path;
    size_t trials;
    bool created;
};

char *saved_pattern_for_rank(const char *pattern)
{
    if (!job_rank() || strstr(pattern, "%r") || strstr(pattern, "%p") ||
        text_starts(pattern, "/dev/"))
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
    char *name = text_copy("");
    for (const char *at = pattern; *at; at++) {
        const bool escape = at[0] == '%' && at[1] && strchr("hpr%", at[1]);
        if (escape)
            at++;
        if (escape && *at == 'p')
            text_add(&name, "", "%ld", (long)getpid());
        else if (escape && *at != '%')
            text_add(&name, "", "%s", *at == 'h' ? system.nodename : any_rank() ? any_rank() : "0");
        else
            text_add(&name, "", "%c", *at);
    }
    return name;
}

static struct saved *open_locked(const char *path, int flags, struct error *error)
{
    const int file = open(path, flags | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        if (errno == EEXIST)
            error_set(error, STATUS_USAGE,
                      "--save: %s exists; choose another name, or add --overwrite to replace it",
                      path);
        else
            error_set(error, STATUS_FAILED, "--save: cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    /* File systems without locks, as on some clusters, go unguarded. */
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_set(error, STATUS_FAILED, "--save: another run is writing %s", path);
        close(file);
        return NULL;
    }
    struct saved *saved = heap_array(1, sizeof *saved);
    *saved = (struct saved){.file = file, .path = text_copy(path)};
    return saved;
}

static bool cannot_write(const struct saved *saved, struct error *error)
{
    return FAIL(error, "cannot write %s: %s", saved->path, strerror(errno));
}

static struct saved *abandon(struct saved *saved)
{
    struct error unused;
    saved_close(saved, &unused);
    return NULL;
}

/* Takes over `record`. */
static bool write_line(const struct saved *saved, json_t *record, struct error *error)
{
    char *text = heap_require(json_dumps(record, JSON_COMPACT | RECORD_DUMP_FLAGS));
    json_decref(record);
    size_t left = strlen(text) + 1;
    text[left - 1] = '\n';
    ssize_t written = 0;
    for (const char *at = text; left && (written = write(saved->file, at, left)) > 0; at += written)
        left -= (size_t)written;
    const bool whole = !left || cannot_write(saved, error);
    free(text);
    return whole;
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
    /* There is nothing to lose in a pipe or a device. */
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    const bool stream = exists && !S_ISREG(facts.st_mode);
    struct saved *saved =
        open_locked(path, O_WRONLY | O_CREAT | (overwrite || stream ? 0 : O_EXCL), error);
    if (!saved)
        return NULL;
    saved->created = !exists;
    if (!stream && ftruncate(saved->file, 0) != 0 && !cannot_write(saved, error))
        return abandon(saved);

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
    return write_line(saved, header, error) ? saved : abandon(saved);
}

struct saved *saved_reopen(const char *path, const struct plan *plan, struct error *error)
{
    struct saved *saved = open_locked(path, O_RDWR, error);
    if (!saved)
        return NULL;
    for (size_t i = 0; i < plan->count; i++)
        saved->trials += plan->cases[i].trials + (plan->cases[i].status == STATUS_OK ? 0 : 1);
    const off_t size = lseek(saved->file, 0, SEEK_END);
    off_t start = size;
    char letter = '\0';
    while (start > 0 && pread(saved->file, &letter, 1, start - 1) == 1 && letter != '\n')
        start--;
    if (start == size)
        return saved;
    /* A last line that lacks only its line end was read as whole, and has to stay. */
    lseek(saved->file, start, SEEK_SET);
    json_t *last = json_loadfd(saved->file, 0, NULL);
    const bool mended =
        last ? write(saved->file, "\n", 1) == 1 : ftruncate(saved->file, start) == 0;
    json_decref(last);
    return mended || cannot_write(saved, error) ? saved : abandon(saved);
}

bool saved_append(struct saved *saved, struct plan *plan, size_t index, size_t round,
                  json_t *sample, struct error *error)
{
    if (++saved->trials > SAVED_TRIALS_MOST ||
        (double)lseek(saved->file, 0, SEEK_END) > SAVED_BYTES_MOST - 0x1p26)
        return FAIL(error, "%s is full: a file holds at most %d trials and %s", saved->path,
                    SAVED_TRIALS_MOST, text_size(SAVED_BYTES_MOST).text);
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
    return write_line(saved, line, error);
}

bool saved_append_all(struct saved *saved, struct plan *plan, struct error *error)
{
    bool kept = true;
    for (size_t i = 0; kept && i < plan->count; i++) {
        for (size_t trial = 0; kept && trial < plan->cases[i].trials; trial++) {
            json_t *sample = case_sample(&plan->cases[i], trial);
            const size_t round = record_count(sample, "round");
            json_object_del(sample, "round");
            json_object_update(sample, plan->cases[i].facts);
            kept = saved_append(saved, plan, i, round, sample, error);
            json_decref(sample);
        }
    }
    return kept;
}

void saved_withdraw(const struct saved *saved)
{
    if (saved && saved->created)
        unlink(saved->path);
}

bool saved_close(struct saved *saved, struct error *error)
{
    if (!saved)
        return true;
    const bool closed = close(saved->file) == 0 || cannot_write(saved, error);
    free(saved->path);
    free(saved);
    return closed;
}
