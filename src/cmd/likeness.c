#include "cmd/measure.h"

#include "base/record.h"
#include "blas/shape.h"
#include "cmd/profiles.h"
#include "inside/shared/thresholds.h"
#include "lab/gemm/gemm.h"
#include "program/trace/tracing.h"

#include <string.h>

enum { GLIBC_HEADER_BYTES = 16 };

enum { REPLAYED_MOST = 100 };

static json_t *replay_row(const json_t *row)
{
    json_t *replay = json_object();
    for (const struct option_spec *const *known = experiment_gemm.axes; *known; known++) {
        const struct option_spec *axis = *known;
        if (!text_among(axis->name, TRACED_AXES " offset threads huge") ||
            !record_has(row, axis->name))
            continue;
        /* Through the option's own parser, since a file may hold anything. */
        char *text = value_text(json_object_get(row, axis->name));
        /* A trace names a routine with its type. One that the lab lacks becomes a gemm. */
        const size_t type_letter = *text && strcmp(axis->name, "routine") == 0;
        struct error unused;
        json_object_set_new(replay, axis->name, option_value(axis, text + type_letter, &unused));
        free(text);
    }
    if (record_has(replay, "n") && record_has(replay, "m") && record_has(replay, "k") &&
        record_has(replay, "beta"))
        return replay;
    json_decref(replay);
    return NULL;
}

json_t *likeness_arguments(const json_t *row)
{
    json_t *worst = replay_row(row);
    if (!worst)
        return NULL;
    json_t *implied = json_pack("{ss ss ss ss ss si}", "routine", "gemm", "square", "left", "uplo",
                                "upper", "layout", "row", "trans", "NN", "pad", 0);
    json_t *arguments = experiment_arguments(&experiment_gemm, worst, implied);
    json_decref(implied);
    json_decref(worst);
    return arguments;
}

/* With its counts of calls and faults. */
static json_t *replay_worst(const json_t *rows)
{
    const json_t *row = calls_worst(rows);
    json_t *worst = replay_row(row);
    json_object_set(worst, "total_faults", record_get(row, "total_faults"));
    json_object_set(worst, "calls", record_get(row, "calls"));
    json_object_set(worst, "fresh_calls", record_get(row, "fresh_calls"));
    return worst;
}

/* A new array of axes for a saved trace: `all` shapes, most costly first, or the worst. Or NULL. */
static json_t *replay_saved(const char *path, bool all, struct error *error)
{
    struct plan *plan = NULL;
    struct profile *profile = NULL;
    if (!saved_file_read(path, &plan, &profile, error)) {
        profile_free(profile);
        return NULL;
    }
    json_t *shapes = json_array();
    struct calls calls = profile ? calls_of(profile) : (struct calls){0};
    const json_t *rows = calls.rows;
    for (size_t i = 0; all && i < json_array_size(rows) && json_array_size(shapes) < REPLAYED_MOST;
         i++)
        json_array_append_new(shapes, replay_row(json_array_get(rows, i)));
    if (!all)
        json_array_append_new(shapes, replay_worst(rows));
    calls_free(&calls);
    if (!json_array_size(shapes)) {
        error_set(error, STATUS_USAGE, "--shapes: %s %s", path,
                  profile ? "holds no call whose shape is known" : "was not saved by trace");
        json_decref(shapes);
        shapes = NULL;
    }
    plan_free(plan);
    profile_free(profile);
    return shapes;
}

bool likeness_presets(const struct invocation *call, struct presets *presets, struct error *error)
{
    json_t *shapes = NULL;
    if (record_has(call->options, "shapes") &&
        !(shapes = replay_saved(record_text(call->options, "shapes"), call->command->takes_lists,
                                error)))
        return false;
    *presets = (struct presets){.lists = json_pack("{so*}", "shapes", shapes),
                                .fill = record_has(call->options, "like") ? gemm_like_numpy : NULL};
    return true;
}

static bool is_meaningful(struct plan *plan, struct error *error)
{
    double bytes;
    struct plan_case *item = &plan->cases[0];
    if (!plan_check(plan, 0, &bytes) && item->status == STATUS_USAGE)
        return MISUSE(error, "%s", item->reason);
    /* Any other refusal comes again with the first trial, and is saved then. */
    item->status = STATUS_OK;
    return true;
}

/* A few calls fault while an allocator settles, and those are not what the program does. */
static void believe_trace(struct plan *plan, json_t *shape)
{
    const double calls = plan->settings.traced_calls = record_real(shape, "calls");
    const double fresh = plan->settings.traced_fresh_calls = record_real(shape, "fresh_calls");
    if (fresh <= fmin(calls / 10, fmax(4, calls / 100)))
        record_set_text(shape, "start", "resident");
    if (fresh > 0)
        plan->settings.traced_faults = record_real(shape, "total_faults") / fresh;
    /* This is glibc's own mapping, which is never recycled, and has small pages at both ends. */
    const struct shape output = shape_of(shape);
    if (record_count(shape, "offset") == GLIBC_HEADER_BYTES &&
        shape_output_extent(&output) >= (double)ALWAYS_MAPPED_BYTES) {
        record_set_text(shape, "alloc", output.beta == 0 ? "malloc" : "calloc");
        record_set_count(shape, "offset", 0);
    }
}

bool likeness_add_case(const struct invocation *call, struct plan *plan, struct error *error)
{
    struct presets presets;
    if (!likeness_presets(call, &presets, error))
        return false;
    if (record_has(presets.lists, "shapes"))
        believe_trace(plan, json_array_get(record_get(presets.lists, "shapes"), 0));
    return measure_add_cases(call, plan, presets, error) && is_meaningful(plan, error);
}
