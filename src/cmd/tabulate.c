#include "cmd/tabulate.h"

#include "base/record.h"
#include "base/text.h"
#include "cmd/measure.h"
#include "engine/table.h"
#include "experiment/experiments.h"
#include "sys/machine.h"
#include "view/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIME_LIMIT_DEFAULT 30

static int list_cases(const struct invocation *call, struct plan *plan)
{
    struct destination to;
    struct error error;
    json_t *known = measure_columns(plan);
    json_array_append_new(known, json_string("memory_bytes"));
    if (!destination_open(&to, call, call->command, known, stdout, &error))
        return command_fail(&error);
    struct page page = destination_page(&to, plan->experiment, table_start(plan));

    for (size_t i = 0; i < plan->count; i++) {
        double bytes;
        const bool possible = plan_check(plan, i, &bytes);
        json_t *row = table_lone_row(plan, i);
        if (possible) {
            record_set_text(row, "status", "ok");
            record_set_text(row, "reason", NULL);
        }
        record_set_real(row, "memory_bytes", ceil(bytes));
        json_array_append_new(record_get(page.result, "rows"), row);
    }

    view_cases(plan->experiment, &page, "memory_bytes");
    return destination_deliver(&to, &page);
}

static bool same_cases(const struct plan *saved, const struct plan *asked, struct error *error)
{
    if (saved->count != asked->count)
        return MISUSE(error, "it has %zu cases, and these options make %zu", saved->count,
                      asked->count);
    for (size_t i = 0; i < saved->count; i++) {
        char *there = record_key(saved->cases[i].axes);
        char *here = record_key(asked->cases[i].axes);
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
    bool cases_given = json_object_size(call->lists) > 0;
    for (const struct option_spec *const *option = call->command->options; *option; option++) {
        const json_t *given = json_object_get(call->options, (*option)->name);
        const char *key = (*option)->setting;
        cases_given = cases_given || (given && (*option)->makes_cases);
        if (given && key && !json_equal(given, json_object_get(saved->recorded, key))) {
            char *there = cell_text(json_object_get(saved->recorded, key));
            error_set(error, STATUS_USAGE, "it has another --%s (%s)", (*option)->name, there);
            free(there);
            return false;
        }
    }
    if (record_has(call->options, "time-limit") && !saved->settings.sequential)
        return MISUSE(error, "it has a fixed number of trials, and no --time-limit");
    return !cases_given || same_cases(saved, asked, error);
}

static bool same_machine(const struct plan *saved, const struct plan *asked, struct error *error)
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

static struct plan *plan_to_resume(const struct invocation *call, const struct plan *asked,
                                   struct error *error)
{
    if (!record_has(call->options, "save") || record_flag(call->options, "overwrite")) {
        error_set(error, STATUS_USAGE,
                  "--resume continues the file of --save; give that, and no --overwrite");
        return NULL;
    }
    char *path = saved_name(record_text(call->options, "save"));
    struct plan *saved = saved_read(path, experiments, error);
    if (saved && (!same_plan(call, saved, asked, error) || !same_machine(saved, asked, error))) {
        error_set(error, STATUS_USAGE, "--resume: %s is another plan: %s", path, error->message);
        plan_free(saved);
        saved = NULL;
    }
    free(path);
    if (!saved)
        return NULL;
    /* Cases are checked against the memory that is free today. */
    json_object_set(saved->header, "machine", record_get(asked->header, "machine"));
    json_object_del(saved->header, "cut_line");
    if (record_has(call->options, "time-limit"))
        saved->settings.time_limit = asked->settings.time_limit;
    return saved;
}

int tabulate(const struct invocation *call, struct presets presets)
{
    struct plan *plan = measure_new_plan(call, call->command->experiment,
                                         (struct effort){TRIALS_FOR_INTERVAL, TIME_LIMIT_DEFAULT});
    struct error error;
    bool ready = measure_add_cases(call, plan, presets, &error);
    if (ready && record_flag(call->options, "resume")) {
        struct plan *saved = plan_to_resume(call, plan, &error);
        plan_free(plan);
        plan = saved;
        ready = saved != NULL;
    }
    if (ready && plan->count * plan->settings.rounds > SAVED_TRIALS_MOST)
        ready = MISUSE(&error, "%zu cases of %zu trials pass the limit of %d trials in a plan",
                       plan->count, plan->settings.rounds, SAVED_TRIALS_MOST);
    if (ready && !record_flag(call->options, "dry-run"))
        return measure(call, plan, NULL);
    const int status = ready ? list_cases(call, plan) : command_fail(&error);
    plan_free(plan);
    return status;
}
