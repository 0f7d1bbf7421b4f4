#include "engine/experiment.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const struct experiment *experiment_find(const struct experiment *const *known, const char *name)
{
    while (*known && strcmp((*known)->name, name) != 0)
        known++;
    return *known;
}

size_t experiment_metric_count(const struct experiment *experiment)
{
    size_t count = 0;
    while (experiment->metrics[count].name)
        count++;
    return count;
}

/* Shorthands such as -H and --size are input only. */
static bool is_column(const struct option_spec *axis)
{
    return !axis->sets && !axis->stands_for;
}

const struct option_spec *experiment_shorthand(const struct experiment *experiment,
                                               const char *axis)
{
    const struct option_spec *const *at = experiment->axes;
    while (*at && !((*at)->stands_for && text_among(axis, (*at)->stands_for)))
        at++;
    return *at;
}

bool experiment_sets(const struct experiment *experiment, const char *name, const char *axis)
{
    const struct option_spec *shorthand = experiment_shorthand(experiment, axis);
    return strcmp(name, axis) == 0 || (shorthand && strcmp(shorthand->name, name) == 0);
}

const char *experiment_column_of(const struct experiment *experiment, const char *name)
{
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (is_column(*axis) && experiment_sets(experiment, name, (*axis)->name))
            return (*axis)->name;
    return name;
}

json_t *experiment_defaults(const struct experiment *experiment)
{
    json_t *axes = json_object();
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (is_column(*axis))
            json_object_set_new(axes, (*axis)->name, option_default(*axis));
    return axes;
}

json_t *experiment_columns(const struct experiment *experiment)
{
    static const char *const shared[] = {"trials",       "baseline_id", "speedup", "speedup_low",
                                         "speedup_high", "verdict",     "status",  "reason"};
    json_t *columns = json_pack("[s]", "id");
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (is_column(*axis))
            json_array_append_new(columns, json_string((*axis)->name));
    for (const struct metric *metric = experiment->metrics; metric->name; metric++) {
        json_array_append_new(columns, json_string(metric->name));
        if (metric == experiment->metrics || metric->kind == METRIC_INTERVAL) {
            json_array_append_new(columns, json_sprintf("%s_low", metric->name));
            json_array_append_new(columns, json_sprintf("%s_high", metric->name));
        }
    }
    for (size_t i = 0; i < LENGTH(shared); i++)
        json_array_append_new(columns, json_string(shared[i]));
    return columns;
}

json_t *experiment_arguments(const struct experiment *experiment, const json_t *axes,
                             const json_t *base)
{
    json_t *arguments = json_array();
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *name = (*axis)->name;
        const json_t *value = json_object_get(axes, name);
        if (!record_has(axes, name) || json_equal(value, json_object_get(base, name)))
            continue;
        char *text = value_text(value);
        json_array_append_new(arguments, json_sprintf("%s%s", option_dashes(*axis), name));
        json_array_append_new(arguments, json_string(text));
        free(text);
    }
    return arguments;
}
