#include "base/record.h"
#include "engine/process.h"
#include "program/profile/profile.h"
#include "program/record/record.h"
#include "program/run/outputs.h"
#include "program/run/run.h"
#include "program/tune/race.h"
#include "program/tune/standing.h"

enum { MEASURED_BYTES = 64 << 10 };

static json_t *what_it_showed(const struct plan *plan, const struct listener *listener,
                              json_t *sample)
{
    struct plan *trace =
        plan_new(&experiment_trace, json_incref(plan->header), plan_settings_record(plan));
    profile_record(trace, listener, sample);
    struct tracing tracing = tracing_of(trace);
    json_t *record = symptoms_record(&tracing);
    tracing_free(&tracing);
    plan_free(trace);
    return record;
}

/* Where it cannot be traced, as without /proc, it is only run. */
static json_t *run_traced(const struct plan *plan, size_t index, struct error *error)
{
    struct listener listener;
    struct trial trial = plan_trial(plan, index);
    json_t *variables = json_object();
    const bool listening = listener_open(&listener, MEASURED_BYTES, variables, error);
    trial.settings.variables = listening ? variables : NULL;
    json_t *sample = json_object();
    const bool ran = experiment_program.run(&trial, sample, error);
    json_decref(variables);
    if (ran && listening)
        record_give(sample, "traced", what_it_showed(plan, &listener, sample));
    if (ran)
        return sample;
    json_decref(sample);
    return NULL;
}

json_t *tune_run_trial(const struct plan *plan, size_t index, struct error *error)
{
    if (index == tune_role_find(plan, TUNE_FIRST))
        return run_traced(plan, index, error);
    json_t *sample = process_run_trial(plan, index, error);
    outputs_narrow(sample, &plan->cases[index]);
    return sample;
}
