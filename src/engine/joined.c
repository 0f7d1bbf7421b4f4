#include "engine/joined.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/factor.h"
#include "sys/machine.h"

#include <stdlib.h>
#include <string.h>

/* A new record of what bears on its trials, and is no axis. */
static json_t *surroundings_of(const struct plan *plan)
{
    struct settings settings = settings_none();
    settings.reps = plan->settings.reps;
    settings.memory = plan->settings.memory;
    settings.trial_seconds = plan->settings.trial_seconds;
    settings.seconds = plan->settings.seconds;
    settings_complete(&settings);
    json_t *record = json_object();
    settings_write(&settings, record);
    json_object_update(record, record_get(record_get(plan->header, "conditions"), "variables"));
    return record;
}

static bool is_same_machine(const struct plan *first, const struct plan *other, struct error *error)
{
    json_t *differences = machine_differences(plan_machine(first), plan_machine(other));
    const char *name = json_object_iter_key(json_object_iter(differences));
    const bool same =
        !name ||
        MISUSE(error, "the machines of these runs differ in %s; compare is for that", name);
    json_decref(differences);
    return same;
}

/* A new request for the rows that the plan compares with; "" if there are none. */
static char *baseline_of(const struct plan *plan)
{
    const char *axis = plan->settings.baseline;
    for (size_t i = 0; axis && i < plan->count; i++) {
        if (plan->cases[i].baseline == NO_CASE)
            continue;
        char *value = value_text(json_object_get(plan->cases[plan->cases[i].baseline].axes,
                                                 experiment_column_of(plan->experiment, axis)));
        char *request = text_format("%s=%s", axis, value);
        free(value);
        return request;
    }
    return text_copy("");
}

/* One thing gets the name that an earlier file has for it, and two things under one name are noted.
 */
static void match_names(const struct plan *whole, struct plan *part, const struct option_spec *axis,
                        json_t *unlike)
{
    const char *identity = axis->identified_by;
    json_t *names = json_object();
    json_t *things = json_object();
    for (size_t i = whole->count; i-- > 0;) {
        const struct plan_case *item = &whole->cases[i];
        if (!record_has(item->facts, identity))
            continue;
        json_object_set(names, record_text(item->facts, identity),
                        record_get(item->axes, axis->name));
        json_object_set(things, record_text(item->axes, axis->name),
                        record_get(item->facts, identity));
    }
    for (struct plan_case *item = part->cases; item < part->cases + part->count; item++) {
        const json_t *thing = json_object_get(things, record_text(item->axes, axis->name));
        if (thing && record_has(item->facts, identity) &&
            !json_equal(thing, record_get(item->facts, identity)))
            array_add_once(unlike, identity);
        else if (!thing)
            json_object_set(item->axes, axis->name,
                            json_object_get(names, record_text(item->facts, identity)));
    }
    json_decref(things);
    json_decref(names);
}

static void take_cases(struct plan *whole, struct plan *part, size_t run)
{
    const size_t first = whole->count;
    for (size_t i = 0; i < part->count; i++) {
        const size_t index = plan_add(whole, part->experiment, NULL, NO_CASE);
        struct plan_case *item = &whole->cases[index];
        json_decref(item->facts);
        *item = part->cases[i];
        item->run = run;
        if (item->baseline != NO_CASE)
            item->baseline += first;
    }
    part->count = 0;
    whole->was_cut_short |= part->was_cut_short;
    whole->settings.sequential |= part->settings.sequential;
    if (part->settings.rounds < whole->settings.rounds)
        whole->settings.rounds = part->settings.rounds;
    json_object_set(whole->header, "cut_line", record_get(part->header, "cut_line"));
}

struct plan *plans_join(struct plan *const *plans, size_t count, struct error *error)
{
    size_t cases = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_same_machine(plans[0], plans[i], error))
            return NULL;
        cases += plans[i]->count;
    }
    if (cases > CASES_MOST) {
        error_set(error, STATUS_USAGE, "these files have %zu cases; a plan holds at most %d", cases,
                  CASES_MOST);
        return NULL;
    }
    struct plan *whole =
        plan_new(plans[0]->experiment, json_copy(plans[0]->header), plan_settings_record(plans[0]));
    json_t *invocations = json_array();
    json_t *unlike = json_array();
    json_t *usual = surroundings_of(plans[0]);
    char *baseline = baseline_of(plans[0]);
    bool one_baseline = *baseline;
    for (size_t i = 0; i < count; i++) {
        for (const struct option_spec *const *axis = whole->experiment->axes; *axis; axis++)
            if ((*axis)->identified_by)
                match_names(whole, plans[i], *axis, unlike);
        json_t *own = surroundings_of(plans[i]);
        char *own_baseline = baseline_of(plans[i]);
        objects_differ_in(usual, own, unlike);
        one_baseline = one_baseline && strcmp(baseline, own_baseline) == 0;
        json_array_append(invocations, record_get(plans[i]->header, "invocation"));
        take_cases(whole, plans[i], i + 1);
        free(own_baseline);
        json_decref(own);
    }
    free(baseline);
    json_decref(usual);
    record_give(whole->header, "invocations", invocations);
    record_give(whole->header, "runs_differ_in", unlike);
    if (one_baseline || factors_set_baseline(whole, "", error))
        return whole;
    plan_free(whole);
    return NULL;
}
