#include "cmd/likeness.h"

#include "base/record.h"
#include "blas/shape.h"
#include "experiment/gemm/gemm.h"
#include "trace/replay.h"

enum { GLIBC_HEADER_BYTES = 16, GLIBC_ALWAYS_MAPS_BYTES = 32 << 20 };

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
        shape_output_extent(&output) >= GLIBC_ALWAYS_MAPS_BYTES) {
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
