#include "trace/merge.h"

#include "base/record.h"
#include "engine/table.h"
#include "experiment/experiments.h"
#include "trace/totals.h"

struct plan *traces_merge(struct plan *const *plans, size_t count)
{
    struct plan *merged =
        plan_new(&experiment_trace, json_copy(plans[0]->header), plan_settings_record(plans[0]));
    json_t *totals = json_object();
    for (size_t p = 0; p < count; p++) {
        json_object_set(merged->header, "cut_line", record_get(plans[p]->header, "cut_line"));
        for (size_t i = 0; i < plans[p]->count; i++)
            if (plans[p]->cases[i].experiment == &experiment_trace && plans[p]->cases[i].trials)
                totals_add(totals, table_lone_row(plans[p], i));
    }
    totals_into_plan(totals, merged);
    for (size_t p = 0; p < count; p++) {
        for (size_t i = 0; i < plans[p]->count; i++) {
            const struct plan_case *run = &plans[p]->cases[i];
            if (run->experiment == &experiment_trace)
                continue;
            json_t *row = table_lone_row(plans[p], i);
            const size_t index = plan_add(merged, run->experiment, json_incref(run->axes), NO_CASE);
            case_record(&merged->cases[index], 0, row);
            json_decref(row);
        }
    }
    return merged;
}
