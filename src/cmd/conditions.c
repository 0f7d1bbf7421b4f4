#include "cmd/measure.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/process.h"
#include "sys/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of the variables that steer threads, a BLAS or an allocator. Some are whole names. */
static const char *const prefixes[] = {
    "OMP_",
    "GOMP_",
    "KMP_",
    "OPENBLAS_",
    "GOTO",
    "MKL_",
    "BLIS_",
    "MALLOC_",
    "MIMALLOC_",
    "TCMALLOC_",
    "GLIBC_TUNABLES=",
    "LD_PRELOAD=",
    "NUMPY_MADVISE_HUGEPAGE=",
};

/* A trial says which library it found, and a user's program does not. */
static bool bears_on(const struct experiment *experiment, const char *assignment)
{
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_starts(assignment, prefixes[i]))
            return true;
    return experiment->supervises &&
           (text_starts(assignment, "LD_LIBRARY_PATH=") || text_starts(assignment, "PYTHONPATH="));
}

json_t *conditions_read(const struct experiment *experiment)
{
    json_t *variables = json_object();
    for (char **entry = environ; *entry; entry++) {
        char *name = text_format("%.*s", (int)strcspn(*entry, "="), *entry);
        const char *value = bears_on(experiment, *entry) ? getenv(name) : NULL;
        if (value && *value)
            json_object_set_new(variables, name, value_of_word(value));
        free(name);
    }
    char *folder = experiment->supervises ? getcwd(NULL, 0) : NULL;
    json_t *conditions = json_pack("{so so*}", "variables", variables, "folder",
                                   folder ? value_of_word(folder) : NULL);
    free(folder);
    return conditions;
}

static const char *or_unset(const json_t *value)
{
    return value ? value_string(value) : "not set";
}

static bool same_variables(json_t *before, json_t *now, struct error *error)
{
    json_t *names = json_array();
    objects_differ_in(before, now, names);
    char *differences = NULL;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = array_text(names, i);
        text_add(&differences, "; ", "%s was %s, and is %s", name,
                 or_unset(json_object_get(before, name)), or_unset(json_object_get(now, name)));
    }
    json_decref(names);
    const bool same = !differences || MISUSE(error, "%s", differences);
    free(differences);
    return same;
}

static bool same_machine(const json_t *before, const json_t *now, struct error *error)
{
    json_t *differences = machine_differences(before, now);
    char *names = NULL;
    const char *name;
    json_t *values;
    json_object_foreach (differences, name, values)
        text_add(&names, ", ", "%s", name);
    json_decref(differences);
    const bool same =
        !names || MISUSE(error, "it is from another machine, which differs in %s", names);
    free(names);
    return same;
}

/* More room may be just what the rest of the plan needs. */
static bool as_much_room(const json_t *before, const json_t *now, struct error *error)
{
    for (const struct machine_fact *fact = machine_facts; fact->key; fact++) {
        const double earlier = record_real(before, fact->key);
        const double limit = record_real(now, fact->key);
        if (fact->is_limit && fact->drifts && record_get(before, fact->key) && !isnan(limit) &&
            !(limit >= earlier))
            return MISUSE(error, "the %s is %s, and was %s", fact->label, text_size(limit).text,
                          isnan(earlier) ? "not set" : text_size(earlier).text);
    }
    return true;
}

bool conditions_are_the_same(const struct plan *saved, const json_t *machine, struct error *error)
{
    const json_t *before = record_get(saved->header, "conditions");
    json_t *now = conditions_read(saved->experiment);
    const bool same =
        same_machine(plan_machine(saved), machine, error) &&
        as_much_room(plan_machine(saved), machine, error) &&
        (!record_has(before, "folder") || record_is(now, "folder", record_text(before, "folder")) ||
         MISUSE(error, "it ran in the folder %s", record_text(before, "folder"))) &&
        same_variables(record_get(before, "variables"), record_get(now, "variables"), error);
    json_decref(now);
    return same;
}

/* Cases with one key are bound to change together. NULL if its trials have no identity. */
static char *identity_key(const struct plan_case *item)
{
    json_t *parts = json_array();
    for (const struct metric *metric = item->experiment->metrics; metric->name; metric++)
        if (metric->kind == METRIC_IDENTITY && record_has(item->facts, metric->name))
            json_array_append(parts, record_get(item->facts, metric->name));
    const bool has_identity = json_array_size(parts);
    for (const struct option_spec *const *axis = item->experiment->axes; *axis; axis++)
        if ((*axis)->kind == OPTION_TEXT || (*axis)->resolved_as)
            json_array_append(parts, record_get(item->axes, (*axis)->name));
    char *key = has_identity ? record_key(parts) : NULL;
    json_decref(parts);
    return key;
}

static bool gives_the_same_trial(const struct plan *saved, size_t index, struct error *error)
{
    const struct plan_case *item = &saved->cases[index];
    struct plan *brief = plan_new(item->experiment, json_incref(saved->header), json_object());
    brief->settings = plan_case_settings(saved, index);
    brief->settings.reps = 1;
    brief->settings.seconds = 0.001;
    plan_add(brief, item->experiment, json_copy(item->axes), NO_CASE);
    double bytes;
    json_t *sample = NULL;
    if (plan_check(brief, 0, &bytes))
        sample = process_run_trial(brief, 0, error);
    else
        error_set(error, STATUS_USAGE, "%s", brief->cases[0].reason);
    const bool same =
        sample ? case_has_identity(item, sample, error)
               : MISUSE(error, "its case %zu no longer runs: %s", index + 1, error->message);
    json_decref(sample);
    plan_free(brief);
    return same;
}

bool conditions_give_the_same_trials(const struct plan *saved, struct error *error)
{
    json_t *tried = json_object();
    bool same = true;
    for (size_t i = 0; same && i < saved->count; i++) {
        char *key = case_failure(&saved->cases[i]) ? NULL : identity_key(&saved->cases[i]);
        if (key && !json_object_get(tried, key)) {
            json_object_set_new(tried, key, json_true());
            same = gives_the_same_trial(saved, i, error);
        }
        free(key);
    }
    json_decref(tried);
    return same;
}
