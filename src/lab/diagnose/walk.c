#include "child/supervisor.h"
#include "lab/diagnose/guard.h"
#include "lab/diagnose/inquiry.h"
#include "lab/gemm/gemm.h"

enum { POINT_ROUNDS = 8 };

static void choose_until_decided(const struct plan *plan, size_t first, bool *wanted)
{
    const struct interval speedup = plan_speedup(plan, first + 1, first);
    wanted[first] = wanted[first + 1] =
        !isnan(speedup.middle) && payoff_of(speedup, plan_margin(plan)) == PAYS_UNCLEAR;
}

/* New axes for the next pair, both or neither. */
static void find_wanted(const struct plan *plan, json_t **plain, json_t **cured)
{
    struct evidence evidence = evidence_gather(plan);
    struct boundary boundary = boundary_of(&evidence);
    struct guard guard = guard_of(&evidence);
    const enum role remedy = boundary.wanted ? role_being_confirmed(plan) : ROLE_NAMED;
    *plain = boundary.wanted ? boundary.wanted : guard.wanted;
    *cured = *plain ? variant_axes(variant_find(remedy), *plain, &evidence) : NULL;
    *plain = *cured ? json_incref(*plain) : NULL;
    guard_free(&guard);
    boundary_free(&boundary);
    evidence_free(&evidence);
}

bool walk_conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    schedule.choose = choose_until_decided;
    schedule.rounds = schedule.most_rounds ? POINT_ROUNDS : schedule.rounds;
    for (size_t last = NO_CASE;
         !interrupt_received() && stage_trials_left(plan) >= 2 * (double)schedule.rounds;) {
        json_t *plain;
        json_t *cured;
        find_wanted(plan, &plain, &cured);
        if (!plain)
            break;
        /* The pilot's number of calls does not suit another shape. */
        const size_t first =
            stage_add(plan, &experiment_gemm, plain, ROLE_BOUNDARY_GIVEN, settings_none(), NO_CASE);
        stage_add(plan, &experiment_gemm, cured, ROLE_BOUNDARY, settings_none(), first);
        if (first == last)
            break;
        last = first;
        if (!stage_run(plan, schedule, first, 2, schedule.time_limit / 15, error))
            return false;
    }
    return true;
}
