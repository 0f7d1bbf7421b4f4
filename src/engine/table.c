#include "engine/table.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/saved.h"
#include "engine/warning.h"

#include <math.h>
#include <stdlib.h>

void table_warn_of_cut(json_t *result, size_t line)
{
    warn(result, WARNING_CUT_LINE, NULL, "the last line (%zu) of the file was cut, and is left out",
         line);
}

json_t *table_start(const struct plan *plan)
{
    json_t *result = json_pack("{si ss}", "format_version", FORMAT_VERSION, "experiment",
                               plan->experiment->name);
    json_object_update(result, plan->header);
    json_object_del(result, "cut_line");
    json_object_del(result, "conditions");
    record_give(result, "settings", plan_settings_record(plan));
    record_give(result, "warnings", json_array());
    record_give(result, "rows", json_array());
    if (record_has(plan->header, "cut_line"))
        table_warn_of_cut(result, record_count(plan->header, "cut_line"));
    if (plan->was_cut_short)
        warn(result, WARNING_INCOMPLETE, NULL, INTERRUPTED_MESSAGE);
    char *unlike = value_command(record_get(plan->header, "runs_differ_in"));
    if (*unlike)
        warn(result, WARNING_UNLIKE_ROWS, NULL, "the runs differ in more than their axes: %s",
             unlike);
    free(unlike);
    return result;
}

void row_set_interval(json_t *row, const char *name, struct interval interval)
{
    char key[64];
    record_set_real(row, name, interval.middle);
    snprintf(key, sizeof key, "%s_low", name);
    record_set_real(row, key, interval.low);
    snprintf(key, sizeof key, "%s_high", name);
    record_set_real(row, key, interval.high);
}

struct interval row_interval(const json_t *row, const char *name)
{
    char low[64];
    char high[64];
    snprintf(low, sizeof low, "%s_low", name);
    snprintf(high, sizeof high, "%s_high", name);
    return (struct interval){record_real(row, name), record_real(row, low), record_real(row, high)};
}

void row_set_speedup(json_t *row, size_t baseline_id, struct interval speedup, double margin)
{
    record_set_count(row, "baseline_id", baseline_id);
    row_set_interval(row, "speedup", speedup);
    if (!isnan(speedup.middle))
        record_set_text(row, "verdict", verdict_name(verdict_of(speedup, margin)));
}

bool row_is_ok(const json_t *row)
{
    return record_is(row, "status", "ok");
}

bool rows_vary(const json_t *rows, const char *key)
{
    const json_t *first = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!record_has(row, key))
            continue;
        if (first && !json_equal(first, json_object_get(row, key)))
            return true;
        first = json_object_get(row, key);
    }
    return false;
}

const json_t *rows_first_with(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (record_has(json_array_get(rows, i), key))
            return json_array_get(rows, i);
    return NULL;
}

static void set_metric(json_t *row, const struct plan_case *item, const struct metric *metric)
{
    size_t count;
    double *values = case_values(item, metric->name, &count);
    const double middle = median(values, count);
    if (metric->kind == METRIC_NUMBER)
        record_set_real(row, metric->name, middle);
    else if (metric->kind == METRIC_FLAG && count)
        json_object_set_new(row, metric->name, json_boolean(values[0] != 0));
    free(values);
}

static void set_metrics(json_t *row, const struct plan *plan, size_t index, json_t *result)
{
    const struct plan_case *item = &plan->cases[index];
    const struct experiment *experiment = item->experiment;
    for (const struct metric *metric = experiment->metrics; metric->name; metric++) {
        set_metric(row, item, metric);
        if (metric == experiment->metrics || metric->kind == METRIC_INTERVAL)
            row_set_interval(row, metric->name, plan_median(plan, index, metric->name));
    }
    const char *main_metric = experiment->metrics[0].name;
    size_t count;
    double *values = case_values(item, main_metric, &count);
    if (is_bimodal(values, count))
        warn(result, WARNING_BIMODAL, row,
             "the trials fall in two groups (%s from %s to %s), so the median describes only one",
             main_metric, text_number(values[0]).text, text_number(values[count - 1]).text);
    free(values);
    if (experiment->review)
        experiment->review(row, result);
}

static void warn_if_unlike(const struct plan *plan, size_t index, const json_t *row, json_t *result)
{
    json_t *names = json_array();
    plan_add_unlike(plan, index, plan->cases[index].baseline, plan->settings.baseline, names);
    char *list = value_command(names);
    if (*list)
        warn(result, WARNING_UNLIKE_ROWS, row,
             "the speedup is not that of %s alone, as the baseline also differs in: %s",
             plan->settings.baseline, list);
    free(list);
    json_decref(names);
}

json_t *table_row(const struct plan *plan, size_t index, bool with_samples, json_t *result)
{
    const struct plan_case *item = &plan->cases[index];
    json_t *row = json_object();
    json_t *columns = experiment_columns(item->experiment);
    for (size_t i = 0; i < json_array_size(columns); i++)
        json_object_set_new(row, array_text(columns, i), json_null());
    json_decref(columns);
    json_object_update(row, item->axes);
    json_object_update(row, item->facts);
    record_set_count(row, "id", index + 1);
    record_set_count(row, "trials", item->trials);
    if (item->role)
        record_set_text(row, "role", item->role);
    if (item->run)
        record_set_count(row, FILE_COLUMN, item->run);

    if (case_failure(item)) {
        const bool failed = item->status == STATUS_OK || item->status == STATUS_FAILED;
        record_set_text(row, "status", failed ? "failed" : "unsupported");
        record_set_text(row, "reason", case_failure(item));
    } else {
        record_set_text(row, "status", "ok");
        set_metrics(row, plan, index, result);
    }
    if (item->baseline != NO_CASE)
        row_set_speedup(row, item->baseline + 1, plan_speedup(plan, index, item->baseline),
                        plan_margin(plan));
    if (record_has(row, "speedup") && plan->settings.baseline)
        warn_if_unlike(plan, index, row, result);
    /* A command that chooses its cases may find that it has no need of one. */
    if (item->status == STATUS_OK && (item->trials || !item->role) &&
        item->trials < plan->settings.rounds)
        warn(result, WARNING_INCOMPLETE, row, "the run ended before every case had its %zu trials",
             plan->settings.rounds);
    if (item->setback && item->trials)
        warn(result, WARNING_STOPPED_EARLY, row, "the trials that ran still count, but then: %s",
             item->setback);
    if (item->mixed)
        warn(result, WARNING_MIXED_TRIALS, row,
             "its trials differ in %s, so it mixes two things; measure it anew", item->mixed);
    if (with_samples) {
        json_t *samples = json_array();
        for (size_t trial = 0; trial < item->trials; trial++)
            json_array_append_new(samples, case_sample(item, trial));
        record_give(row, "samples", samples);
    }
    return row;
}

json_t *table_lone_row(const struct plan *plan, size_t index)
{
    json_t *unheeded = table_start(plan);
    json_t *row = table_row(plan, index, false, unheeded);
    json_decref(unheeded);
    return row;
}

void table_note(json_t *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = text_format_list(format, arguments);
    va_end(arguments);
    if (!record_has(result, "notes"))
        record_give(result, "notes", json_array());
    json_array_append_new(record_get(result, "notes"), value_of_text(note));
    free(note);
}

void table_warn_of_size(json_t *result, size_t comparisons)
{
    if (comparisons >= 20)
        warn(result, WARNING_MANY_COMPARISONS, NULL,
             "the 5%% error rate is for each comparison: among these %zu, expect up to %.0f wrong "
             "verdicts by chance",
             comparisons, ceil((double)comparisons / 20));
}

json_t *table_build(const struct plan *plan, bool with_samples)
{
    json_t *result = table_start(plan);
    size_t comparisons = 0;
    for (size_t i = 0; i < plan->count; i++) {
        json_t *row = table_row(plan, i, with_samples, result);
        const bool foreign = plan->cases[i].experiment != plan->experiment;
        if (foreign && !record_has(result, "controls"))
            record_give(result, "controls", json_array());
        if (foreign)
            record_set_text(row, "experiment", plan->cases[i].experiment->name);
        /* Cases with a role are confirmed on fresh trials before anything rests on them. */
        if (record_has(row, "speedup_low") && !plan->cases[i].role)
            comparisons++;
        json_array_append_new(json_object_get(result, foreign ? "controls" : "rows"), row);
    }
    table_warn_of_size(result, comparisons);
    if (plan->experiment->conclude)
        plan->experiment->conclude(&plan->settings, result);
    return result;
}
