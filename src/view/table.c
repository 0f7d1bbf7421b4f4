#include "view/table.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "view/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool varies(const json_t *rows, const char *key)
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

json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows)
{
    json_t *names = json_array();
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (varies(rows, (*axis)->name))
            json_array_append_new(names, json_string((*axis)->name));
    return names;
}

static char *constant_axes(const struct experiment *experiment, const json_t *rows,
                           const json_t *varying)
{
    char *text = text_copy("");
    const json_t *row = json_array_get(rows, 0);
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        if (!record_has(row, name) || array_holds(varying, name))
            continue;
        char *value = value_text(json_object_get(row, name));
        text_add(&text, " ", "%s=%s", name, value);
        free(value);
    }
    return text;
}

char *view_ids(const json_t *ids)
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
        if (!json_object_get(by_reason, key))
            json_object_set_new(by_reason, key, json_array());
        json_array_append(json_object_get(by_reason, key), json_object_get(row, "id"));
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

static const json_t *first_with(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (record_has(json_array_get(rows, i), key))
            return json_array_get(rows, i);
    return NULL;
}

void view_constants(const struct experiment *experiment, struct page *page, const json_t *rows)
{
    json_t *varying = view_varying_axes(experiment, rows);
    char *constants = constant_axes(experiment, rows, varying);
    if (*constants)
        page_fact(page, experiment->name, "%s", constants);
    free(constants);
    json_t *library = json_deep_copy(first_with(rows, "blas_path"));
    if (varies(rows, "threads_used"))
        json_object_del(library, "threads_used");
    if (library && !varies(rows, "blas_path") && !varies(rows, "blas_kernel"))
        view_blas(page, library);
    json_decref(library);
    if (first_with(rows, "device") && !varies(rows, "device"))
        page_fact(page, "device", "%s", record_text(first_with(rows, "device"), "device"));
    json_decref(varying);
}

void view_cases(const struct experiment *experiment, struct page *page, const char *tail)
{
    json_t *rows = json_object_get(page->result, "rows");
    view_constants(experiment, page, rows);
    json_t *varying = view_varying_axes(experiment, rows);

    json_t *columns = json_pack("[s]", "id");
    json_array_extend(columns, varying);
    json_t *rest = value_of_spaced(tail);
    json_array_extend(columns, rest);
    json_decref(rest);
    json_decref(varying);
    if (first_with(rows, "reason"))
        json_array_append_new(columns, json_string("status"));
    page_table(page, json_incref(page->columns_chosen ? page->columns : columns), rows);
    json_decref(columns);
    view_reasons(page, rows);
}

static size_t distinct_numbers(const json_t *rows, const char *axis)
{
    json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const double value = record_real(json_array_get(rows, i),
                                         strcmp(axis, "threads") == 0 ? "threads_used" : axis);
        if (!isnan(value))
            json_object_set_new(seen, text_number(value).text, json_null());
    }
    const size_t count = json_object_size(seen);
    json_decref(seen);
    return count;
}

static bool always_square(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (record_real(json_array_get(rows, i), "n") != record_real(json_array_get(rows, i), "m"))
            return false;
    return true;
}

void view_plot(const struct experiment *experiment, struct page *page)
{
    const json_t *rows = json_object_get(page->result, "rows");
    json_t *varying = view_varying_axes(experiment, rows);
    const char *request = page->plot_request ? page->plot_request : "";
    /* Unasked, lines need three points to be worth more than bars. */
    const char *x = strcmp(request, "size") == 0   ? "n"
                    : strcmp(request, "bars") == 0 ? ""
                                                   : request;
    size_t most = 2;
    for (size_t i = 0; !*request && i < json_array_size(varying); i++) {
        const size_t count = distinct_numbers(rows, array_text(varying, i));
        if (count > most) {
            most = count;
            x = array_text(varying, i);
        }
    }
    char *title = text_format("gemmfault %s:", experiment->name);
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        const json_t *value = json_object_get(json_array_get(rows, 0), name);
        json_t *usual = option_default(*axis);
        char *text = value_text(value);
        const bool shape = text_among(name, "n m k type") && strcmp(experiment->name, "gemm") == 0;
        if (*text && !array_holds(varying, name) && (shape || !json_equal(value, usual)))
            text_add(&title, " ", "%s=%s", name, text);
        free(text);
        json_decref(usual);
    }
    page->plot = json_pack("{ss ss ss so sO}", "title", title, "value", experiment->metrics[0].name,
                           "label", experiment->main_label, "phases",
                           value_of_spaced(experiment->phases), "axes", varying);
    if (*x) {
        record_set_text(page->plot, "x", x);
        record_set_text(page->plot, "x_label",
                        text_among(x, "n m") && always_square(rows) ? "n and m" : x);
    }
    free(title);
    json_decref(varying);
}

void view_table(const struct plan *plan, struct page *page)
{
    const struct experiment *experiment = plan->experiment;
    const json_t *rows = json_object_get(page->result, "rows");
    const char *main_metric = experiment->metrics[0].name;
    const bool compared = first_with(rows, "baseline_id") != NULL;
    /* The verdict comes before the evidence, so that it stays in the first panel of a wide table.
     */
    char *tail = text_format("%s %s_interval%s", main_metric, main_metric,
                             compared ? " speedup speedup_interval verdict" : "");
    for (const struct metric *metric = experiment->metrics; metric->name; metric++) {
        if (!text_among(metric->name, experiment->shown ? experiment->shown : "") ||
            !first_with(rows, metric->name))
            continue;
        text_add(&tail, " ", "%s", metric->name);
        if (metric->kind == METRIC_INTERVAL)
            text_add(&tail, " ", "%s_interval", metric->name);
    }
    view_cases(experiment, page, tail);
    free(tail);
    const json_t *based = first_with(rows, "baseline_id");
    const char *axis = plan->settings.baseline;
    if (compared && axis) {
        char *value = cell_text(json_array_get(rows, record_count(based, "baseline_id") - 1),
                                strcmp(axis, "size") == 0 ? "n" : axis);
        page_text(page,
                  "A speedup above 1 is better, against the row that differs only in having %s=%s. "
                  "`same` is within %g%%. The error rate is 5%% for each comparison.",
                  axis, value, 100 * plan_margin(plan));
        free(value);
    }
    if (varies(rows, "mitigate"))
        page_text(page, "--mitigate sets speculation controls for the trial alone; the mitigations "
                        "in the kernel's own fault path stay as they are.");
    const json_t *notes = json_object_get(page->result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        page_text(page, "%s", array_text(notes, i));
    view_plot(experiment, page);
}
