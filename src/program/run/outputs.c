#include "program/run/outputs.h"

#include "base/record.h"
#include "base/text.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_open_as(const struct stat *file, int descriptor)
{
    struct stat open;
    return fstat(descriptor, &open) == 0 && open.st_dev == file->st_dev &&
           open.st_ino == file->st_ino;
}

/* Not the log of a batch job, which this process shares with others. */
json_t *outputs_list_files(void)
{
    glob_t found = {0};
    glob("*", GLOB_NOSORT, NULL, &found);
    glob("*/*", GLOB_NOSORT | GLOB_APPEND, NULL, &found);
    json_t *files = json_object();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat file;
        if (stat(found.gl_pathv[i], &file) == 0 && S_ISREG(file.st_mode) &&
            !is_open_as(&file, STDOUT_FILENO) && !is_open_as(&file, STDERR_FILENO))
            json_object_set_new_nocheck(files, found.gl_pathv[i],
                                        json_pack("[III]", (json_int_t)file.st_ctim.tv_sec,
                                                  (json_int_t)file.st_ctim.tv_nsec,
                                                  (json_int_t)file.st_size));
    }
    globfree(&found);
    return files;
}

/* Returns how many there were. One that cannot be read is passed over. */
static size_t read_written_files(struct parts *parts, const json_t *before)
{
    json_t *after = outputs_list_files();
    size_t count = 0;
    const char *name;
    json_t *state;
    json_object_foreach (after, name, state) {
        FILE *stream = json_equal(state, json_object_get(before, name)) ? NULL : fopen(name, "re");
        if (stream) {
            parts_read(parts, name, stream);
            fclose(stream);
            count++;
        }
    }
    json_decref(after);
    return count;
}

bool outputs_describe(json_t *sample, FILE *printed, const json_t *files_before,
                      struct error *error)
{
    struct parts *parts = parts_new();
    rewind(printed);
    record_give_text(sample, "output_digest",
                     text_format("%016" PRIx64, parts_read(parts, "", printed)));
    const bool read =
        !ferror(printed) || FAIL(error, "cannot read the program's output: %s", strerror(errno));
    json_t *outputs = json_object();
    record_set_count(outputs, "files", read_written_files(parts, files_before));
    record_set_flag(outputs, "holds_result", parts_hold_a_result(parts));
    record_give(outputs, "parts", parts_finish(parts));
    record_set_count(outputs, "most_parts", json_array_size(record_get(outputs, "parts")));
    record_give(sample, "outputs", outputs);
    return read;
}

/* A new array, of two that are in rising order. */
static json_t *common_parts(const json_t *first, const json_t *second)
{
    json_t *common = json_array();
    for (size_t i = 0, j = 0; i < json_array_size(first) && j < json_array_size(second);) {
        const double one = value_real(json_array_get(first, i));
        const double other = value_real(json_array_get(second, j));
        if (one == other)
            json_array_append(common, json_array_get(first, i));
        i += !(one > other);
        j += !(one < other);
    }
    return common;
}

static json_t *outputs_of(const struct plan_case *item)
{
    return record_get(item->facts, "outputs");
}

void outputs_narrow(json_t *sample, const struct plan_case *item)
{
    json_t *own = record_get(sample, "outputs");
    const json_t *earlier = outputs_of(item);
    if (!own || !earlier)
        return;
    record_give(own, "parts", common_parts(record_get(own, "parts"), record_get(earlier, "parts")));
    if (record_count(earlier, "most_parts") > record_count(own, "most_parts"))
        record_set_count(own, "most_parts", record_count(earlier, "most_parts"));
}

static bool is_plain_with_outputs(const struct plan_case *item)
{
    return item->baseline == NO_CASE && outputs_of(item);
}

/* A new array, or NULL if no plain run has any. */
static json_t *parts_of_plain_runs(const struct plan *plan)
{
    json_t *shared = NULL;
    for (const struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++) {
        if (!is_plain_with_outputs(item))
            continue;
        const json_t *own = record_get(outputs_of(item), "parts");
        json_t *narrowed = common_parts(shared ? shared : own, own);
        json_decref(shared);
        shared = narrowed;
    }
    return shared;
}

static bool lacks_some(const struct plan_case *item, const json_t *expected)
{
    if (case_failure(item) || !outputs_of(item))
        return false;
    json_t *found = common_parts(expected, record_get(outputs_of(item), "parts"));
    const bool lacks = json_array_size(found) < json_array_size(expected);
    json_decref(found);
    return lacks;
}

const char *outputs_failure(const struct plan *plan, size_t index)
{
    json_t *expected = parts_of_plain_runs(plan);
    const bool differs = lacks_some(&plan->cases[index], expected);
    json_decref(expected);
    return differs ? "its output differs from that of the plain runs"
                   : case_failure(&plan->cases[index]);
}

/* The first run may write more than the later ones, as Python does its caches. */
enum assurance outputs_assurance(const struct plan *plan)
{
    if (plan->settings.check)
        return ASSURED_BY_CHECK;
    json_t *shared = parts_of_plain_runs(plan);
    const size_t count = json_array_size(shared);
    bool changed = false;
    for (size_t i = 0; i < plan->count && !changed; i++)
        changed = lacks_some(&plan->cases[i], shared);
    json_decref(shared);
    enum assurance assurance = OUTPUTS_NOT_COMPARED;
    for (size_t i = 1; i < plan->count; i++) {
        const json_t *outputs = outputs_of(&plan->cases[i]);
        if (!is_plain_with_outputs(&plan->cases[i]))
            continue;
        if (record_count(outputs, "most_parts") > count)
            return OUTPUTS_VARY;
        assurance =
            record_flag(outputs, "holds_result") ? ASSURED_BY_OUTPUTS : OUTPUTS_HOLD_NO_RESULT;
    }
    return changed && assurance == ASSURED_BY_OUTPUTS ? OUTPUTS_CHANGED_BY_OTHERS : assurance;
}
