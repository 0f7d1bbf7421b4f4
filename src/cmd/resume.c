#include "base/record.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/measure.h"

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
    /* A command that chooses its cases has added to those of its options. */
    if (call->command->has_roles ? saved->count < asked->count : saved->count != asked->count)
        return MISUSE(error, "it has %zu cases, and these options make %zu", saved->count,
                      asked->count);
    for (size_t i = 0; i < asked->count; i++) {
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
    if (!record_is(saved->header, "command", call->command->name) ||
        saved->experiment != asked->experiment || !saved->count)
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

/* They can load any code, and the file may be someone else's. */
static void show_libraries(const struct plan *saved)
{
    json_t *shown = json_object();
    for (const struct plan_case *item = saved->cases; item < saved->cases + saved->count; item++) {
        for (const struct option_spec *const *axis = item->experiment->axes; *axis; axis++) {
            const char *value = record_text(item->axes, (*axis)->name);
            if (!text_among((*axis)->name, "blas preload env") || strcmp(value, "none") == 0)
                continue;
            char *words = text_format("--%s", (*axis)->name);
            text_add_quoted(&words, value);
            if (!json_object_get(shown, words))
                command_note("from the file: %s", words);
            json_object_set_new(shown, words, json_true());
            free(words);
        }
    }
    json_decref(shown);
}

static bool can_continue(const struct invocation *call, const char *path, struct plan *saved,
                         const struct plan *asked,
                         bool (*suits)(const struct plan *, struct error *), struct error *error)
{
    if (!same_plan(call, saved, asked, error))
        return MISUSE(error, "--resume: %s is another plan: %s", path, error->message);
    if (!written_files_are_apart(call, saved, error))
        return false;
    bool same = conditions_are_the_same(saved, plan_machine(asked), error) &&
                (!suits || suits(saved, error));
    /* Cases are checked against the memory that is free today. */
    json_object_set(saved->header, "machine", record_get(asked->header, "machine"));
    if (same && !json_object_size(call->lists))
        show_libraries(saved);
    same = same && conditions_give_the_same_trials(saved, error);
    return same || MISUSE(error, "--resume: %s is left as it is: %s", path, error->message);
}

static void bring_up_to_date(const struct invocation *call, struct plan *saved,
                             const struct plan *asked)
{
    json_object_del(saved->header, "cut_line");
    plan_revive(saved);
    saved->settings.strict_limit |= asked->settings.strict_limit;
    if (record_has(call->options, "time-limit"))
        saved->settings.time_limit = asked->settings.time_limit;
    if (record_has(call->options, "runs"))
        saved->settings.runs = asked->settings.runs;
}

bool resume_if_asked(const struct invocation *call, struct plan **plan, struct saved **saved,
                     bool (*suits)(const struct plan *plan, struct error *error),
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
    const bool continues = *saved && can_continue(call, path, earlier, *plan, suits, error);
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
