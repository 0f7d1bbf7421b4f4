#include "base/hash.h"
#include "base/record.h"
#include "base/text.h"
#include "program/run/run.h"
#include "program/tune/race.h"
#include "program/tune/standing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASHED_BYTES_MOST = 64 << 20 };

static json_t *digest_of(int file, size_t most, uint64_t hash)
{
    char chunk[16384];
    ssize_t got;
    for (; most && (got = read(file, chunk, most < sizeof chunk ? most : sizeof chunk)) > 0;
         most -= (size_t)got)
        hash = hash_on(hash, chunk, (size_t)got);
    return json_sprintf("%016" PRIx64, hash);
}

/* Maps the name of each regular file to a text that changes whenever the file is written. */
static json_t *list_files(const struct plan *plan)
{
    json_t *names = json_array();
    named_add_program(names, record_get(plan->header, "program"));
    named_add(names, record_get(plan->recorded, "prepare"));
    named_add(names, record_get(plan->recorded, "check"));
    json_t *files = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        char *name = value_bytes(json_array_get(names, i));
        struct stat facts;
        if (!text_starts(name, "/dev/") && !text_starts(name, "/proc/") &&
            stat(name, &facts) == 0 && S_ISREG(facts.st_mode))
            json_object_set_new_nocheck(files, name,
                                        json_sprintf("%ju %jd.%ld %jd", (uintmax_t)facts.st_ino,
                                                     (intmax_t)facts.st_ctim.tv_sec,
                                                     facts.st_ctim.tv_nsec,
                                                     (intmax_t)facts.st_size));
        free(name);
    }
    json_decref(names);
    return files;
}

/* Names can be private, so they are hashed too. */
static struct brief key_of(const char *name)
{
    struct brief key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, hash_text(HASH_START, name));
    return key;
}

static json_t *file_digest(const char *name)
{
    const int file = open(name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return json_null();
    const off_t size = lseek(file, 0, SEEK_END);
    lseek(file, 0, SEEK_SET);
    json_t *digest = digest_of(file, HASHED_BYTES_MOST, HASH_START + (uint64_t)size);
    close(file);
    return digest;
}

/* Of the first `most` bytes. NULL with the reason. */
static json_t *input_digest(const struct plan *plan, size_t most, struct error *error)
{
    struct input input;
    if (!input_open(&input, plan->settings.input, error))
        return NULL;
    json_t *digest = digest_of(input.file, most, HASH_START);
    if (input_close(&input, error))
        return digest;
    json_decref(digest);
    return NULL;
}

static json_t *describe(const struct plan *plan, const json_t *files_before)
{
    json_t *files = list_files(plan);
    json_t *digests = json_object();
    const char *name;
    json_t *stamp;
    json_object_foreach (files, name, stamp)
        if (json_equal(stamp, json_object_get(files_before, name)))
            json_object_set_new(digests, key_of(name).text, file_digest(name));
    json_decref(files);
    const size_t most = input_repeatable_bytes(plan->settings.input, HASHED_BYTES_MOST);
    return json_pack("{so so* sI}", "files", digests, "input",
                     input_digest(plan, most, &(struct error){0}), "input_bytes", (json_int_t)most);
}

json_t *inputs_run_trial(const struct plan *plan, size_t index, struct error *error)
{
    json_t *files = index == tune_role_find(plan, TUNE_FIRST) ? list_files(plan) : NULL;
    json_t *sample = tune_run_trial(plan, index, error);
    if (sample && files)
        record_give(sample, "inputs", describe(plan, files));
    json_decref(files);
    return sample;
}

static bool same_files(const struct plan *plan, const json_t *recorded, struct error *error)
{
    json_t *files = list_files(plan);
    size_t found = 0;
    bool same = true;
    const char *name;
    json_t *stamp;
    json_object_foreach (files, name, stamp) {
        const json_t *before = json_object_get(recorded, key_of(name).text);
        json_t *now = before && same ? file_digest(name) : NULL;
        same =
            same && (!before || json_equal(before, now) || MISUSE(error, "%s has changed", name));
        found += before != NULL;
        json_decref(now);
    }
    json_decref(files);
    return same &&
           (found == json_object_size(recorded) ||
            MISUSE(error,
                   "the PATH leads to another %s, or a file that its commands name is missing",
                   array_text(record_get(plan->header, "program"), 0)));
}

bool inputs_are_the_same(const struct plan *plan, struct error *error)
{
    const json_t *recorded =
        record_get(plan->cases[tune_role_find(plan, TUNE_FIRST)].facts, "inputs");
    /* One byte shows that there is an input where there was none. */
    const size_t most = record_count(recorded, "input_bytes");
    json_t *input =
        input_digest(plan, most ? most : input_repeatable_bytes(plan->settings.input, 1), error);
    const bool same = input && (!record_has(recorded, "input") ||
                                json_equal(input, record_get(recorded, "input")) ||
                                MISUSE(error, "the program's standard input is not what it was"));
    json_decref(input);
    return same && same_files(plan, record_get(recorded, "files"), error);
}
