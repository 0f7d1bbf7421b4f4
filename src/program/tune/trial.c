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
    struct profile *profile =
        profile_new(json_pack("{sO so}", "machine", record_get(plan->header, "machine"), "settings",
                              plan_settings_record(plan)));
    record_ended(profile, listener, sample);
    const struct traced_run *run = profile->runs[0];
    record_set_real(sample, "programs", run->programs);
    record_set_text(sample, "unobserved", *run->unobserved ? run->unobserved : NULL);
    struct tracing tracing = tracing_of(profile, WHOLE_RUN);
    json_t *record = symptoms_record(&tracing);
    tracing_free(&tracing);
    profile_free(profile);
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
