#include "experiment/probe.h"

#include "base/record.h"
#include "engine/process.h"
#include "experiment/experiments.h"
#include "settings/settings.h"

size_t probe_add(struct plan *plan, const struct experiment *experiment, const char *axis,
                 const char *value)
{
    json_t *axes = experiment_defaults(experiment);
    json_t *tiny = json_pack("{si si si si si ss}", "busy", 0, "n", 64, "m", 64, "k", 8, "threads",
                             1, "writer", "own");
    json_object_update_existing(axes, tiny);
    json_decref(tiny);
    record_set_text(axes, axis, value);
    struct settings brief = settings_none();
    brief.reps = 1;
    brief.seconds = 0.001;
    const size_t index = plan_add(plan, experiment, axes, NO_CASE);
    case_assign(&plan->cases[index], NULL, false, &brief);
    return index;
}

bool probe_preload(const struct plan *like, const char *value)
{
    struct plan *plan = plan_new(&experiment_gemm, json_incref(like->header), json_object());
    struct error unused;
    json_t *sample =
        process_run_trial(plan, probe_add(plan, &experiment_gemm, "preload", value), &unused);
    const bool loaded = sample != NULL;
    json_decref(sample);
    plan_free(plan);
    return loaded;
}
