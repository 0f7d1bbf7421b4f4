#include "lab/diagnose/budget.h"

#include "base/record.h"

/* The manual promises a fifth. The rest of that is for a trial that takes longer than expected. */
#define OVERRUN 1.08

double budget_trial_seconds(const struct plan *plan, const json_t *axes)
{
    size_t trials = 0;
    for (size_t i = 0; i < plan->count; i++)
        trials += plan->cases[i].trials;
    /* With fewer threads the calls take longer, and there are about as many untimed as timed. */
    const double fewer =
        fmax(1, record_real(plan->cases[0].facts, "threads_used") / record_real(axes, "threads"));
    return plan->elapsed_seconds / (double)trials +
           2 * (fewer - 1) * plan_median(plan, 0, "seconds").middle +
           fmax(0, record_real(axes, "idle"));
}

double budget_seconds(const struct plan *plan)
{
    return plan->settings.strict_limit && plan->settings.screens
               ? OVERRUN * plan->settings.time_limit - plan->elapsed_seconds
               : (double)INFINITY;
}

double budget_trials(const struct plan *plan)
{
    return floor(budget_seconds(plan) / budget_trial_seconds(plan, plan->cases[0].axes));
}

bool budget_may_start(struct plan *plan, size_t index)
{
    return !(budget_trial_seconds(plan, plan->cases[index].axes) > budget_seconds(plan));
}
