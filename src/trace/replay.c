#include "trace/replay.h"

#include "base/record.h"
#include "engine/saved.h"
#include "engine/table.h"
#include "experiment/experiments.h"

#include <math.h>
#include <stdlib.h>

enum { REPLAYED_MOST = 100 };

static json_t *replay_row(const json_t *row)
{
    json_t *replay = json_object();
    for (const struct option_spec *const *seen = experiment_trace.axes; *seen; seen++) {
        const struct option_spec *axis = option_find(experiment_gemm.axes, (*seen)->name);
        if (!axis || !record_has(row, axis->name))
            continue;
        /* Through the option's own parser, since a file may hold anything. */
        char *text = value_text(json_object_get(row, axis->name));
        struct error unused;
        json_object_set_new(replay, axis->name, option_value(axis, text, &unused));
        free(text);
    }
    if (record_has(replay, "n") && record_has(replay, "m") && record_has(replay, "k") &&
        record_has(replay, "beta"))
        return replay;
    json_decref(replay);
    return NULL;
}

json_t *replay_worst(const json_t *rows)
{
    json_t *worst = NULL;
    double most = -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const double fresh_seconds =
            fmax(0, record_real(row, "total_seconds") * record_real(row, "fresh_calls") /
                        record_real(row, "calls"));
        json_t *replay = fresh_seconds > most ? replay_row(row) : NULL;
        if (replay) {
            json_decref(worst);
            worst = replay;
            json_object_set(worst, "total_faults", record_get(row, "total_faults"));
            json_object_set(worst, "calls", record_get(row, "calls"));
            json_object_set(worst, "fresh_calls", record_get(row, "fresh_calls"));
            most = fresh_seconds;
        }
    }
    return worst;
}

json_t *replay_saved(const char *path, bool all, struct error *error)
{
    struct plan *plan = saved_read(path, experiments, error);
    if (!plan)
        return NULL;
    json_t *shapes = json_array();
    json_t *result = plan->experiment == &experiment_trace ? table_build(plan, false) : NULL;
    const json_t *rows = record_get(result, "rows");
    for (size_t i = 0; all && i < json_array_size(rows) && json_array_size(shapes) < REPLAYED_MOST;
         i++)
        json_array_append_new(shapes, replay_row(json_array_get(rows, i)));
    if (!all)
        json_array_append_new(shapes, replay_worst(rows));
    json_decref(result);
    if (!json_array_size(shapes)) {
        error_set(error, STATUS_USAGE, "--shapes: %s %s", path,
                  plan->experiment == &experiment_trace ? "holds no call whose shape is known"
                                                        : "was not saved by trace");
        json_decref(shapes);
        shapes = NULL;
    }
    plan_free(plan);
    return shapes;
}
