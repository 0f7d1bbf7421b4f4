#include "base/record.h"
#include "engine/settings.h"
#include "lab/diagnose/inquiry.h"
#include "lab/gemm/gemm.h"

/* The manual promises a fifth. The rest of that is for a trial that takes longer than expected. */
#define OVERRUN 1.08

double stage_trial_seconds(const struct plan *plan, const json_t *axes)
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

double stage_seconds_left(const struct plan *plan)
{
    return plan->settings.strict_limit && plan->settings.screens
               ? OVERRUN * plan->settings.time_limit - plan->elapsed_seconds
               : (double)INFINITY;
}

double stage_trials_left(const struct plan *plan)
{
    return floor(stage_seconds_left(plan) / stage_trial_seconds(plan, plan->cases[0].axes));
}

bool stage_may_start(struct plan *plan, size_t index)
{
    return !(stage_trial_seconds(plan, plan->cases[index].axes) > stage_seconds_left(plan));
}

struct settings stage_like_pilot(const struct plan *plan)
{
    struct settings own = settings_none();
    own.reps = (size_t)plan_median(plan, role_find(plan, ROLE_PILOT), "reps").middle;
    return own;
}

size_t stage_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                 enum role role, struct settings own, size_t baseline)
{
    const bool is_one_of_many = role == ROLE_BOUNDARY_GIVEN || role == ROLE_BOUNDARY;
    for (size_t i = 0; i < plan->count; i++) {
        if (role_named(plan->cases[i].role) == role &&
            (!is_one_of_many || json_equal(plan->cases[i].axes, axes))) {
            json_decref(axes);
            return i;
        }
    }
    if (experiment != plan->experiment)
        own.seconds = STAGE_TRIAL_SECONDS;
    const size_t index = plan_add(plan, experiment, axes, baseline);
    case_assign(&plan->cases[index], role_name(role), role != ROLE_GIVEN, &own);
    return index;
}

size_t stage_add_alike(struct plan *plan, json_t *axes, enum role role, size_t baseline)
{
    return stage_add(plan, &experiment_gemm, axes, role, stage_like_pilot(plan), baseline);
}

json_t *stage_axes(const struct plan *plan, enum role role)
{
    return json_copy(plan->cases[role_find(plan, role)].axes);
}

bool stage_run(struct plan *plan, struct schedule schedule, size_t first, size_t count,
               double seconds, struct error *error)
{
    schedule.first = first;
    schedule.end = first + count;
    schedule.time_limit = plan->elapsed_seconds + seconds;
    if (plan->settings.strict_limit)
        schedule.time_limit = fmin(schedule.time_limit, plan->settings.time_limit);
    return schedule_run(plan, &schedule, error);
}
