#include "cmd/resume.h"

#include "base/record.h"
#include "base/text.h"
#include "cmd/written.h"
#include "experiment/experiments.h"
#include "sys/machine.h"

#include <stdlib.h>
#include <string.h>

/* A default that was found on the system may have changed since, and the file's then holds. */
static char *asked_key(const struct invocation *call, const struct plan_case *asked,
                       const struct plan_case *saved)
{
    json_t *axes = json_copy(asked->axes);
    for (const struct option_spec *const *axis = asked->experiment->axes; *axis; axis++)
        if ((*axis)->found_default && !json_object_get(call->lists, (*axis)->name))
            json_object_set(axes, (*axis)->name, json_object_get(saved->axes, (*axis)->name));
    char *key = record_key(axes);
    json_decref(axes);
    return key;
}

static bool same_cases(const struct invocation *call, const struct plan *saved,
                       const struct plan *asked, struct error *error)
{
    if (saved->count != asked->count)
        return MISUSE(error, "it has %zu cases, and these options make %zu", saved->count,
                      asked->count);
    for (size_t i = 0; i < saved->count; i++) {
        char *there = record_key(saved->cases[i].axes);
        char *here = asked_key(call, &asked->cases[i], &saved->cases[i]);
        const bool same =
            strcmp(there, here) == 0 && saved->cases[i].baseline == asked->cases[i].baseline;
        free(here);
        free(there);
        if (!same)
            return MISUSE(error, "its case %zu has other axes or another baseline", i + 1);
    }
    return true;
}

/* What the command line leaves out is taken from the file; what it gives must agree. */
static bool same_plan(const struct invocation *call, const struct plan *saved,
                      const struct plan *asked, struct error *error)
{
    if (!record_is(saved->header, "command", call->command->name))
        return MISUSE(error, "it was written by %s", record_text(saved->header, "command"));
    if (record_has(asked->header, "program") &&
        !json_equal(record_get(asked->header, "program"), record_get(saved->header, "program")))
        return MISUSE(error, "it is of another program, or other arguments");
    bool cases_given = json_object_size(call->lists) > 0;
    for (const struct option_spec *const *option = call->command->options; *option; option++) {
        const json_t *given = json_object_get(call->options, (*option)->name);
        const char *key = (*option)->setting;
        cases_given = cases_given || (given && (*option)->makes_cases);
        if (given && key && !(*option)->is_budget &&
            !json_equal(given, json_object_get(saved->recorded, key))) {
            char *there = cell_text(json_object_get(saved->recorded, key));
            error_set(error, STATUS_USAGE, "it has another --%s (%s)", (*option)->name, there);
            free(there);
            return false;
        }
    }
    if (record_has(call->options, "time-limit") && !saved->settings.sequential)
        return MISUSE(error, "it has a fixed number of trials, and no --time-limit");
    return !cases_given || same_cases(call, saved, asked, error);
}

bool resume_suits_machine(const struct plan *saved, const struct plan *asked, struct error *error)
{
    json_t *differences = machine_differences(plan_machine(saved), plan_machine(asked));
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

static bool can_continue(const struct invocation *call, const char *path, const struct plan *saved,
                         const struct plan *asked, struct error *error)
{
    if (!same_plan(call, saved, asked, error) || !resume_suits_machine(saved, asked, error))
        return MISUSE(error, "--resume: %s is another plan: %s", path, error->message);
    return written_files_are_apart(call, saved, error);
}

static void bring_up_to_date(const struct invocation *call, struct plan *saved,
                             const struct plan *asked)
{
    /* Cases are checked against the memory that is free today. */
    json_object_set(saved->header, "machine", record_get(asked->header, "machine"));
    json_object_del(saved->header, "cut_line");
    if (record_has(call->options, "time-limit"))
        saved->settings.time_limit = asked->settings.time_limit;
    if (record_has(call->options, "runs"))
        saved->settings.runs = asked->settings.runs;
}

bool resume_if_asked(const struct invocation *call, struct plan **plan, struct saved **saved,
                     struct error *error)
{
    if (!record_flag(call->options, "resume"))
        return true;
    if (!record_has(call->options, "save") || record_flag(call->options, "overwrite"))
        return MISUSE(error,
                      "--resume continues the file of --save; give that, and no --overwrite");
    char *path = saved_name(record_text(call->options, "save"));
    struct plan *earlier = NULL;
    *saved = saved_reopen(path, experiments, &earlier, error);
    const bool continues = *saved && can_continue(call, path, earlier, *plan, error);
    free(path);
    if (!continues) {
        saved_close(*saved, &(struct error){0});
        *saved = NULL;
        plan_free(earlier);
        return false;
    }
    bring_up_to_date(call, earlier, *plan);
    plan_free(*plan);
    *plan = earlier;
    return true;
}
