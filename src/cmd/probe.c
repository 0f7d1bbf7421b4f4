#include "cmd/measure.h"

#include "base/record.h"
#include "engine/table.h"
#include "lab/gemm/gemm.h"
#include "sys/installed.h"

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

json_t *probe_builds(const struct invocation *call)
{
    struct plan *plan = measure_new_plan(call, &experiment_gemm, (struct effort){.rounds = 1});
    json_t *builds = installed_blas_builds();
    const char *name;
    json_t *file;
    json_object_foreach (builds, name, file) {
        const size_t index = probe_add(plan, &experiment_gemm, "blas", name);
        json_object_update_new(plan->cases[index].axes,
                               json_pack("{ss ss}", "writer", "blas", "threads", "max"));
    }
    schedule_run(plan, &(struct schedule){.rounds = 1}, &(struct error){0});
    json_t *records = json_array();
    for (const struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++) {
        json_t *record = json_pack("{sO sO so}", "name", record_get(item->axes, "blas"), "file",
                                   json_object_get(builds, record_text(item->axes, "blas")),
                                   "reason", value_of_text(case_failure(item)));
        json_object_update(record, item->facts);
        json_array_append_new(records, record);
    }
    json_decref(builds);
    plan_free(plan);
    return records;
}
