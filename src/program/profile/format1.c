#include "program/profile/fields.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/plan.h"

#include <math.h>
#include <stdlib.h>

bool format1_collect(json_t *cases, const json_t *line, struct error *error)
{
    const json_t *plan = record_get(line, "plan");
    const json_t *definitions = record_get(plan ? plan : line, "cases");
    if (json_array_size(cases) + json_array_size(definitions) > CASES_MOST)
        return FAIL(error, "a plan holds at most %d cases", CASES_MOST);
    for (size_t i = 0; i < json_array_size(definitions); i++) {
        json_t *item = json_array_get(definitions, i);
        if (!json_is_object(record_get(item, "axes")))
            return FAIL(error, "case %zu is not well defined", json_array_size(cases) + 1);
        if (!record_has(item, "experiment"))
            json_object_update_missing(record_get(item, "axes"), record_get(plan, "axes"));
        json_array_append(cases, item);
    }
    return plan ||
           json_object_set(json_array_get(cases, record_count(line, "id") - 1), "sample",
                           record_get(line, "sample")) == 0 ||
           FAIL(error, "the trial has no sample, or belongs to no case of the plan");
}

static struct traced_run *add_run(struct profile *profile, const json_t *sample,
                                  const json_t *machine)
{
    struct traced_run *run = profile_add_run(profile, machine);
    fields_update(run_fields, run, sample, profile);
    run->ended = true;
    const struct tick tick = tick_of_sample(sample);
    if (tick.seconds > 0)
        run_add_tick(run, tick);
    return run;
}

static void add_inventory(struct profile *profile, struct traced_run *run, const json_t *item)
{
    const json_t *sample = record_get(item, "sample");
    fields_update(run_fields, run, record_get(item, "axes"), profile);
    fields_update(run_fields, run, sample, profile);
    char *routines = value_command(record_get(sample, "unseen_routines"));
    run->unseen_routines = profile_text(profile, routines);
    free(routines);
    run->damaged = !(run->small_seconds_per_gib > 0);
}

static const struct traced_shape *shape_of_case(struct profile *profile, const json_t *item)
{
    const json_t *sample = record_get(item, "sample");
    return sample && !record_has(item, "experiment")
               ? profile_shape(profile, record_get(item, "axes"),
                               record_has(sample, "total_seconds"))
               : NULL;
}

static void add_stack(struct profile *profile, struct traced_run *run, const json_t *item,
                      const json_t *cases)
{
    const json_t *axes = record_get(item, "axes");
    struct stack_sample sample = {.stack = profile_stack_of(profile, record_get(axes, "frames"))};
    fields_read(sample_fields, &sample, record_get(item, "sample"), profile);
    fields_update(sample_fields, &sample, axes, profile);
    struct burst burst = {.sample = run->sample_count, .to = run_last_tick(run)->seconds};
    fields_read(burst_fields, &burst, record_get(item, "sample"), profile);
    burst.from = 0;
    run->damaged |= !(burst.faulted_bytes >= fmax(0, burst.refaulted_bytes));
    APPEND(run, sample, sample);
    APPEND(run, burst, burst);
    const json_t *ids = record_get(axes, "row_ids");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const size_t place = (size_t)json_integer_value(json_array_get(ids, i)) - 1;
        const struct traced_shape *shape = shape_of_case(profile, json_array_get(cases, place));
        if (shape)
            APPEND(run, link, (struct shape_link){burst.sample, shape});
    }
}

/* A merged file has only the sum of its runs' calls, of which each is given an equal part. */
static void add_call(struct profile *profile, size_t first_run, const json_t *item)
{
    struct call_counts call = {.shape = shape_of_case(profile, item)};
    if (!call.shape)
        return;
    fields_read(call_fields, &call, record_get(item, "sample"), profile);
    fields_update(call_fields, &call, record_get(item, "axes"), profile);
    double *const sums[] = {&call.calls,         &call.fresh_calls,  &call.ambiguous_calls,
                            &call.total_seconds, &call.total_faults, &call.huge_samples};
    for (size_t i = 0; i < LENGTH(sums); i++)
        *sums[i] /= (double)(profile->run_count - first_run);
    for (size_t i = first_run; i < profile->run_count; i++)
        APPEND(profile->runs[i], call, call);
}

void format1_add_runs(struct profile *profile, const json_t *cases, const json_t *machine)
{
    const size_t first_run = profile->run_count;
    struct traced_run *run = NULL;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *item = json_array_get(cases, i);
        if (record_is(item, "experiment", "program"))
            run = add_run(profile, record_get(item, "sample"), machine);
        else if (run && record_is(item, "experiment", "inventory"))
            add_inventory(profile, run, item);
        else if (run && run->tick_count && record_is(item, "experiment", "stack"))
            add_stack(profile, run, item, cases);
    }
    for (size_t i = 0; run && i < json_array_size(cases); i++)
        add_call(profile, first_run, json_array_get(cases, i));
}
