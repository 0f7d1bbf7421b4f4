#include "diagnose/stage.h"

#include "settings/settings.h"

struct settings stage_like_pilot(const struct plan *plan)
{
    struct settings own = settings_none();
    own.reps = (size_t)plan_median(plan, role_find(plan, ROLE_PILOT), "reps").middle;
    return own;
}

size_t stage_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                 enum role role, struct settings own, size_t baseline)
{
    if (experiment != plan->experiment)
        own.seconds = STAGE_TRIAL_SECONDS;
    const size_t index = plan_add(plan, experiment, axes, baseline);
    case_assign(&plan->cases[index], role_name(role), role != ROLE_GIVEN, &own);
    return index;
}

bool stage_run(struct plan *plan, struct schedule schedule, size_t first, double seconds,
               struct error *error)
{
    schedule.first = first;
    schedule.time_limit = plan->elapsed_seconds + seconds;
    return schedule_run(plan, &schedule, error);
}
