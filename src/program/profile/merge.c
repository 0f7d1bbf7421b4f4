#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "engine/table.h"
#include "program/profile/profile.h"

#include <math.h>
#include <stdlib.h>

/* What differs from call to call of one shape does not make another shape. */
static char *identity_of(const json_t *record)
{
    json_t *identity = json_pack("{sb}", "measured", record_has(record, "total_seconds"));
    for (const struct option_spec *const *axis = experiment_trace.axes; *axis; axis++)
        if (!text_among((*axis)->name, "offset threads huge") && record_has(record, (*axis)->name))
            json_object_set(identity, (*axis)->name, json_object_get(record, (*axis)->name));
    char *key = record_key(identity);
    json_decref(identity);
    return key;
}

static void add_to_sum(json_t *sum, const json_t *record)
{
    const double ours = fmax(0, record_real(sum, "huge_samples"));
    const double theirs = fmax(0, record_real(record, "huge_samples"));
    const double huge_share = (ours * fmax(0, record_real(sum, "huge_share")) +
                               theirs * fmax(0, record_real(record, "huge_share"))) /
                              (ours + theirs);
    for (const struct metric *metric = experiment_trace.metrics; metric->name; metric++)
        record_set_real(sum, metric->name,
                        record_real(sum, metric->name) + record_real(record, metric->name));
    record_set_real(sum, "huge_share", huge_share);
}

void totals_add(json_t *totals, json_t *record)
{
    char *key = identity_of(record);
    json_t *sum = json_object_get(totals, key);
    if (sum)
        add_to_sum(sum, record);
    else
        json_object_set(totals, key, record);
    free(key);
    json_decref(record);
}

static int costlier(const void *left, const void *right)
{
    static const char *const keys[] = {"total_seconds", "calls", "n", "m", "k"};
    int order = 0;
    for (size_t i = 0; !order && i < LENGTH(keys); i++)
        order = sort_order(record_real(*(json_t *const *)left, keys[i]),
                           record_real(*(json_t *const *)right, keys[i]), DESCENDING);
    return order;
}

void totals_into_plan(json_t *totals, struct plan *plan)
{
    json_t **records = heap_array(json_object_size(totals), sizeof(json_t *));
    size_t count = 0;
    const char *key;
    json_t *record;
    json_object_foreach (totals, key, record)
        records[count++] = record;
    qsort(records, count, sizeof(json_t *), costlier);
    for (size_t i = 0; i < count; i++) {
        json_t *seen = experiment_defaults(&experiment_trace);
        json_object_update_existing(seen, records[i]);
        const size_t index = plan_add(plan, &experiment_trace, seen, NO_CASE);
        case_record(&plan->cases[index], 0, records[i]);
        record_set_count(records[i], "id", index + 1);
    }
    free(records);
}

size_t totals_id(const json_t *totals, const json_t *record)
{
    char *key = identity_of(record);
    const size_t id = record_count(json_object_get(totals, key), "id");
    free(key);
    return id;
}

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

struct plan *profiles_merge(struct plan *const *plans, size_t count)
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
