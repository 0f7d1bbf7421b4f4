#include "base/record.h"
#include "program/tune/standing.h"

#include <string.h>

static const char *const keys[PROBLEMS] = {
    [PROBLEM_REFAULTS] = "refault_seconds", [PROBLEM_FIRST_TOUCHES] = "first_touch_seconds",
    [PROBLEM_CALLS] = "call_seconds",       [PROBLEM_UNEXPLAINED] = "unexplained_seconds",
    [PROBLEM_SPARSE_HUGE] = "huge_seconds", [PROBLEM_MAPPINGS] = "mapping_seconds",
};

json_t *symptoms_record(const struct tracing *tracing)
{
    const struct run_cost *cost = tracing->worst;
    if (!cost->is_priced)
        return json_null();
    double seconds[PROBLEMS] = {[PROBLEM_REFAULTS] = cost->curable_seconds,
                                [PROBLEM_CALLS] = cost->call_seconds,
                                [PROBLEM_UNEXPLAINED] = cost->unexplained_seconds};
    const bool huge_unasked = strcmp(cost->run->thp_enabled, "always") == 0;
    double unused_bytes = 0;
    double used_bytes = 0;
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count;
         stack++) {
        if (stack->is_startup || stack_is(stack, "call") || stack_is(stack, "file"))
            continue;
        if (huge_unasked)
            seconds[PROBLEM_SPARSE_HUGE] +=
                (stack->seconds - stack->saving_seconds) * stack->huge_share;
        if (stack_is(stack, "mmap")) {
            seconds[PROBLEM_MAPPINGS] += stack->seconds * (1 - stack->huge_share);
            continue;
        }
        const bool sparse = stack->faulted_bytes < stack->blocks * stack->sample->bytes_min / 2 &&
                            stack->sample->bytes_min > 0x1p22;
        if (sparse)
            unused_bytes += stack->blocks * stack->sample->bytes_min - stack->faulted_bytes;
        else
            seconds[PROBLEM_FIRST_TOUCHES] +=
                (stack->seconds - stack->refault_seconds) * (1 - stack->huge_share);
        used_bytes += stack->faulted_bytes;
    }
    json_t *record = json_pack("{ss}", "verdict", trace_verdict_name(tracing->verdict));
    record_set_real(record, "cost_seconds", cost->seconds);
    for (enum problem problem = 0; problem < PROBLEMS; problem++)
        record_set_real(record, keys[problem], seconds[problem]);
    record_set_flag(record, "sparse", unused_bytes > 2 * used_bytes);
    for (const struct built_in_allocator *one = built_in_allocators; one->name; one++)
        record_set_flag(record, one->name, allocator_seconds(one, cost) > cost->seconds / 10);
    record_set_flag(record, "in_workers", cost->run->in_workers);
    return record;
}

struct symptoms symptoms_of(const struct plan *plan)
{
    const size_t first = tune_role_find(plan, TUNE_FIRST);
    const json_t *record = first == NO_CASE ? NULL : record_get(plan->cases[first].facts, "traced");
    const double busy = plan_median(plan, first, "user_seconds").middle +
                        plan_median(plan, first, "system_seconds").middle;
    struct symptoms symptoms = {
        .known = record_has(record, "cost_seconds"),
        .run_seconds = fmin(plan_median(plan, first, "seconds").middle, busy),
        .cost_seconds = record_real(record, "cost_seconds"),
        .has_sparse_tables = record_flag(record, "sparse"),
        .record = record,
        .allocates_in_workers = record_flag(record, "in_workers"),
    };
    for (enum problem problem = 0; problem < PROBLEMS; problem++)
        symptoms.seconds[problem] = fmax(0, record_real(record, keys[problem]));
    return symptoms;
}

double symptoms_curable_seconds(const struct symptoms *symptoms)
{
    double seconds = 0;
    for (enum problem problem = 0; problem < PROBLEMS; problem++)
        seconds += symptoms->seconds[problem];
    return seconds;
}
