#include "engine/product.h"

#include "base/record.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LISTED_MOST = 12 };

static struct baseline default_baseline(const struct experiment *experiment, json_t *lists)
{
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if ((*axis)->is_baseline && json_array_size(json_object_get(lists, (*axis)->name)) > 1)
            return (struct baseline){(*axis)->name, 0};
    struct baseline baseline = {NULL, 0};
    const char *name;
    json_t *values;
    json_object_foreach (lists, name, values) {
        if (json_array_size(values) > 1 && !json_is_object(json_array_get(values, 0)))
            baseline.axis = name;
    }
    return baseline;
}

static bool find_position(const struct option_spec *axis, const json_t *values, const char *text,
                          size_t *position, struct error *error)
{
    json_t *wanted = option_value(axis, text, error);
    if (!wanted)
        return MISUSE(error, "--baseline: %s", error->message);
    *position = 0;
    while (*position < json_array_size(values) &&
           !json_equal(wanted, json_array_get(values, *position)))
        ++*position;
    json_decref(wanted);
    if (*position < json_array_size(values))
        return true;
    char *list = NULL;
    for (size_t i = 0; i < json_array_size(values) && i < LISTED_MOST; i++) {
        char *value = value_text(json_array_get(values, i));
        text_add(&list, ", ", "%s", value);
        free(value);
    }
    error_set(error, STATUS_USAGE, "--baseline: '%s' is not among the values given for %s: %s%s",
              text, axis->name, list, json_array_size(values) > LISTED_MOST ? " and more" : "");
    free(list);
    return false;
}

bool product_choose_baseline(const struct experiment *experiment, json_t *lists,
                             const char *request, struct baseline *baseline, struct error *error)
{
    *baseline = default_baseline(experiment, lists);
    if (!*request)
        return true;
    char *value = text_copy(request);
    char *name = text_trim(strsep(&value, "="));
    const struct option_spec *const *axis = experiment->axes;
    while (*axis && strcasecmp((*axis)->name, name) != 0)
        axis++;
    const json_t *values = *axis ? json_object_get(lists, (*axis)->name) : NULL;
    bool chosen = *axis && json_array_size(values) > 1;
    if (chosen) {
        baseline->axis = (*axis)->name;
        chosen = !value || find_position(*axis, values, value, &baseline->position, error);
    } else {
        error_set(
            error, STATUS_USAGE,
            "--baseline: '%s' is not an axis with several values here; it takes AXIS or AXIS=VALUE",
            name);
    }
    free(name);
    return chosen;
}

/* What is given for an axis itself prevails over what comes with others. */
static void set_axis(const struct experiment *experiment, json_t *given, const json_t *lists,
                     const char *name, json_t *value)
{
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const char *key = (*axis)->name;
        const struct option_spec *shorthand = experiment_shorthand(experiment, key);
        if (strcmp(key, name) == 0)
            json_object_set(given, key, value);
        else if (!json_object_get(lists, key))
            json_object_set(given, key,
                            shorthand && strcmp(shorthand->name, name) == 0
                                ? value
                                : json_object_get(value, key));
    }
}

static bool shorthands_have_work(const struct experiment *experiment, const json_t *lists,
                                 struct error *error)
{
    for (const struct option_spec *const *shorthand = experiment->axes; *shorthand; shorthand++) {
        if (!(*shorthand)->stands_for || !json_object_get(lists, (*shorthand)->name))
            continue;
        char *given = NULL;
        bool all_given = true;
        for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
            if (!text_among((*axis)->name, (*shorthand)->stands_for))
                continue;
            all_given = all_given && json_object_get(lists, (*axis)->name);
            text_add(&given, " and ", "%s%s", option_dashes(*axis), (*axis)->name);
        }
        if (all_given)
            error_set(error, STATUS_USAGE, "--%s has nothing left to set, since %s are both given",
                      (*shorthand)->name, given);
        free(given);
        if (all_given)
            return false;
    }
    return true;
}

bool product_add_cases(struct plan *plan, json_t *lists, const char *baseline_request,
                       case_filler *fill, json_t *overruled, struct error *error)
{
    const char *name;
    json_t *values;
    double total = 1;
    json_object_foreach (lists, name, values)
        total *= (double)json_array_size(values);
    if (total > CASES_MOST)
        return MISUSE(error, "these lists make %s cases; a plan holds at most %d",
                      text_number(total).text, CASES_MOST);
    struct baseline baseline;
    if (!shorthands_have_work(plan->experiment, lists, error) ||
        !product_choose_baseline(plan->experiment, lists, baseline_request, &baseline, error))
        return false;
    plan->settings.baseline =
        baseline.axis ? option_find(plan->experiment->axes, baseline.axis)->name : NULL;

    json_t *defaults = experiment_defaults(plan->experiment);
    for (size_t index = 0; index < (size_t)total; index++) {
        json_t *given = json_object();
        size_t against = NO_CASE;
        size_t stride = (size_t)total;
        json_object_foreach (lists, name, values) {
            stride /= json_array_size(values);
            const size_t position = index / stride % json_array_size(values);
            set_axis(plan->experiment, given, lists, name, json_array_get(values, position));
            if (baseline.axis && strcmp(name, baseline.axis) == 0 && position != baseline.position)
                against = index - position * stride + baseline.position * stride;
        }
        json_t *axes = json_copy(defaults);
        json_object_update_existing(axes, given);
        if (fill)
            fill(axes, given);
        if (plan->experiment->complete)
            plan->experiment->complete(axes);
        json_t *value;
        json_object_foreach (given, name, value)
            if (json_object_get(axes, name) && !json_equal(value, json_object_get(axes, name)))
                array_add_once(overruled, name);
        json_decref(given);
        plan_add(plan, plan->experiment, axes, against);
    }
    json_decref(defaults);
    return true;
}
