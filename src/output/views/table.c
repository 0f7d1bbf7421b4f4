#include "engine/table.h"
#include "base/record.h"
#include "base/text.h"
#include "output/views/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As in "rows 1, 2 and 17 more". The caller frees it. */
static char *view_ids(const json_t *ids)
{
    enum { LISTED = 8 };
    const size_t count = json_array_size(ids);
    char *text = text_copy(count == 1 ? "row" : "rows");
    for (size_t i = 0; i < count && i < LISTED; i++)
        text_add(&text, i ? ", " : " ", "%lld",
                 (long long)json_integer_value(json_array_get(ids, i)));
    if (count > LISTED)
        text_add(&text, " ", "and %zu more", count - LISTED);
    return text;
}

char *view_warning(const json_t *result, const json_t *warning)
{
    const json_t *ids = record_get(warning, "rows");
    char *text = text_copy(record_text(warning, "message"));
    if (json_array_size(ids) && json_array_size(record_get(result, "rows")) > 1) {
        char *list = view_ids(ids);
        text_add(&text, " ", "(%s)", list);
        free(list);
    }
    return text;
}

char *view_listed(const json_t *words, const char *last)
{
    char *text = text_copy("");
    for (size_t i = 0; i < json_array_size(words); i++)
        text_add(&text, i + 1 == json_array_size(words) ? last : ", ", "%s", array_text(words, i));
    return text;
}

char *view_interval(struct interval interval, const char *unit)
{
    char *text = text_format("%s%s", text_number(interval.middle).text, unit);
    if (!isnan(interval.low))
        text_add(&text, " ", "(95%% interval %s to %s)", text_number(interval.low).text,
                 text_number(interval.high).text);
    return text;
}

void view_reasons(struct page *page, const json_t *rows)
{
    json_t *by_reason = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!record_has(row, "reason"))
            continue;
        char *key = text_format("%s: %s", record_text(row, "status"), record_text(row, "reason"));
        json_array_append(array_under(by_reason, key), record_get(row, "id"));
        free(key);
    }
    const char *reason;
    json_t *ids;
    json_object_foreach (by_reason, reason, ids) {
        char *label = view_ids(ids);
        page_fact(page, label, "%s", reason);
        free(label);
    }
    json_decref(by_reason);
}

void view_notes(struct page *page)
{
    const json_t *notes = record_get(page->result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        page_text(page, "%s", array_text(notes, i));
}

void view_constants(const struct experiment *experiment, struct page *page, const json_t *rows)
{
    char *constants =
        (page->is_report ? view_telling_axes : view_constant_axes)(experiment, page, rows);
    if (*constants)
        page_fact(page, experiment->name, "%s", constants);
    free(constants);
    json_t *facts = json_object();
    if (experiment->summarise)
        experiment->summarise(rows, facts);
    const char *label;
    json_t *text;
    json_object_foreach (facts, label, text)
        page_fact(page, label, "%s", json_string_value(text));
    json_decref(facts);
}

void view_cases(const struct experiment *experiment, struct page *page, json_t *rows,
                const char *tail)
{
    view_constants(experiment, page, rows);
    json_t *varying = view_varying_axes(experiment, rows);

    json_t *columns = json_pack("[s]", "id");
    if (rows_first_with(rows, FILE_COLUMN))
        json_array_append_new(columns, json_string(FILE_COLUMN));
    json_array_extend(columns, varying);
    json_t *rest = value_of_spaced(tail);
    json_array_extend(columns, rest);
    json_decref(rest);
    json_decref(varying);
    if (rows_first_with(rows, "reason"))
        json_array_append_new(columns, json_string("status"));
    page_table(page, json_incref(page->columns_chosen ? page->columns : columns), rows);
    json_decref(columns);
    view_reasons(page, rows);
}

void view_table(const struct plan *plan, struct page *page)
{
    char *baseline = view_rows(plan, page, record_get(page->result, "rows"), "");
    view_outcome(plan->experiment, page, baseline);
    free(baseline);
}

char *view_rows(const struct plan *plan, struct page *page, json_t *rows, const char *beside)
{
    const struct experiment *experiment = plan->experiment;
    const char *main_metric = experiment->metrics[0].name;
    const bool compared = rows_first_with(rows, "baseline_id") != NULL;
    /* The verdict comes before the evidence, so that it stays in the first panel of a wide table.
     */
    char *tail = text_format("%s %s_interval%s", main_metric, main_metric,
                             compared ? " speedup speedup_interval verdict" : "");
    if (*beside)
        text_add(&tail, " ", "%s", beside);
    for (const struct metric *metric = experiment->metrics; metric->name; metric++) {
        if (!text_among(metric->name, experiment->shown ? experiment->shown : "") ||
            !rows_first_with(rows, metric->name))
            continue;
        text_add(&tail, " ", "%s", metric->name);
        if (metric->kind == METRIC_INTERVAL)
            text_add(&tail, " ", "%s_interval", metric->name);
    }
    if (page->request.pivot)
        view_pivot(experiment, page);
    else
        view_cases(experiment, page, rows, tail);
    free(tail);
    const json_t *based = rows_first_with(rows, "baseline_id");
    const char *axis = plan->settings.baseline;
    char *baseline = NULL;
    if (compared && axis) {
        char *value = page_cell(page, json_array_get(rows, record_count(based, "baseline_id") - 1),
                                experiment_column_of(experiment, axis));
        baseline = text_format("%s=%s", axis, value);
        page_text(page,
                  "A speedup above 1 is better, against the row that differs only in having %s. "
                  "Cases within %g%% are the same. The error rate is 5%% for each comparison.",
                  baseline, 100 * plan_margin(plan));
        free(value);
    }
    for (const struct option_spec *const *each = experiment->axes; *each; each++)
        if ((*each)->remark && rows_vary(rows, (*each)->name))
            page_text(page, "%s", (*each)->remark);
    view_notes(page);
    return baseline;
}
