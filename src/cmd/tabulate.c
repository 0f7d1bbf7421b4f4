#include "base/record.h"
#include "cmd/measure.h"
#include "engine/table.h"
#include "output/views/views.h"

#include <math.h>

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

    view_cases(plan->experiment, &page, record_get(page.result, "rows"), "memory_bytes");
    return destination_deliver(&to, &page);
}

int tabulate(const struct invocation *call, struct presets presets)
{
    const double limit = presets.time_limit > 0 ? presets.time_limit : TIME_LIMIT_DEFAULT;
    struct plan *plan = measure_new_plan(call, call->command->experiment,
                                         (struct effort){TRIALS_FOR_INTERVAL, limit});
    if (presets.trial_seconds > 0)
        plan->settings.trial_seconds = presets.trial_seconds;
    struct error error;
    struct saved *saved = NULL;
    bool ready = measure_add_cases(call, plan, presets, &error) &&
                 resume_if_asked(call, &plan, &saved, NULL, &error);
    if (ready && plan->count * plan->settings.rounds > SAVED_TRIALS_MOST)
        ready = MISUSE(&error, "%zu cases of %zu trials pass the limit of %d trials in a plan",
                       plan->count, plan->settings.rounds, SAVED_TRIALS_MOST);
    if (ready && !record_flag(call->options, "dry-run"))
        return measure(call, plan, saved, NULL);
    saved_close(saved, &(struct error){0});
    const int status = ready ? list_cases(call, plan) : command_fail(&error);
    plan_free(plan);
    return status;
}
