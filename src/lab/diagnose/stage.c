#include "lab/diagnose/stage.h"

#include "engine/settings.h"
#include "lab/gemm/gemm.h"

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
