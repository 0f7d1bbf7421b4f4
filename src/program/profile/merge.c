#include "program/profile/merge.h"

#include "base/record.h"
#include "engine/table.h"
#include "program/profile/profile.h"
#include "program/profile/totals.h"

static bool is_shape(const struct plan_case *item)
{
    return item->experiment == &experiment_trace && item->trials;
}

static json_t *renumbered(const json_t *ids, const struct plan *plan, const json_t *totals)
{
    json_t *merged = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const size_t index = (size_t)json_integer_value(json_array_get(ids, i)) - 1;
        if (index >= plan->count || !is_shape(&plan->cases[index]))
            continue;
        json_t *row = table_lone_row(plan, index);
        json_array_append_new(merged, json_integer((json_int_t)totals_id(totals, row)));
        json_decref(row);
    }
    return merged;
}

static void copy_case(struct plan *merged, const struct plan *plan, size_t index,
                      const json_t *totals)
{
    const struct plan_case *item = &plan->cases[index];
    json_t *axes = json_copy(item->axes);
    if (item->experiment == &experiment_stack)
        record_give(axes, "row_ids", renumbered(record_get(item->axes, "row_ids"), plan, totals));
    json_t *row = table_lone_row(plan, index);
    const size_t copy = plan_add(merged, item->experiment, axes, NO_CASE);
    case_record(&merged->cases[copy], 0, row);
    json_decref(row);
}

struct plan *traces_merge(struct plan *const *plans, size_t count)
{
    struct plan *merged =
        plan_new(&experiment_trace, json_copy(plans[0]->header), plan_settings_record(plans[0]));
    json_t *totals = json_object();
    for (size_t p = 0; p < count; p++) {
        if (!json_equal(record_get(plans[p]->header, "program"),
                        record_get(plans[0]->header, "program")))
            json_object_del(merged->header, "program");
        json_object_set(merged->header, "cut_line", record_get(plans[p]->header, "cut_line"));
        for (size_t i = 0; i < plans[p]->count; i++)
            if (is_shape(&plans[p]->cases[i]))
                totals_add(totals, table_lone_row(plans[p], i));
    }
    totals_into_plan(totals, merged);
    for (size_t p = 0; p < count; p++)
        for (size_t i = 0; i < plans[p]->count; i++)
            if (plans[p]->cases[i].experiment != &experiment_trace)
                copy_case(merged, plans[p], i, totals);
    json_decref(totals);
    return merged;
}
