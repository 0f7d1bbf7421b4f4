/* Walks outwards from the user's case along one axis, until the remedy stops paying. */
#include "diagnose/inquiry.h"

#include "base/record.h"
#include "child/supervisor.h"
#include "diagnose/remedy.h"
#include "diagnose/variant.h"
#include "engine/table.h"
#include "experiment/experiments.h"
#include "experiment/setting.h"

#include <math.h>
#include <string.h>

enum { POINT_ROUNDS = 8 };
#define CALL_MS_MOST                                                                               \
    50 /* A step up makes a call about four times as slow, and there are dozens.                   \
        */

struct walk {
    struct plan *plan;
    struct schedule schedule;
    const struct variant *remedy;
    json_t *given; /* Axes. */
    json_t *pilot; /* A row. */
    const char *axis;
    double start, factor, least, most;
    double last_ms;
    struct error *error;
    bool failed;
};

static json_t *axes_at(const struct walk *walk, double value)
{
    json_t *axes = json_copy(walk->given);
    if (strcmp(walk->axis, "size") == 0) {
        record_set_real(axes, "m", fmax(1, round(record_real(axes, "m") * value / walk->start)));
        record_set_real(axes, "n", value);
    } else {
        record_set_real(axes, walk->axis, value);
    }
    return axes;
}

static void choose_until_decided(const struct plan *plan, size_t first, bool *wanted)
{
    const struct interval speedup = plan_speedup(plan, first + 1, first);
    wanted[first] = wanted[first + 1] =
        !isnan(speedup.middle) && payoff_of(speedup, plan_margin(plan)) == PAYS_UNCLEAR;
}

/* Returns false where the walk cannot go on. */
static bool measure_point(struct walk *walk, double value, enum payoff *payoff)
{
    struct plan *plan = walk->plan;
    json_t *plain = axes_at(walk, value);
    json_t *cured =
        variant_axes(walk->remedy, plain, &(struct circumstances){plan_machine(plan), walk->pilot});
    if (!cured || interrupt_received() || walk->failed ||
        (strcmp(walk->axis, "threads") == 0 && record_real(cured, "threads") != value)) {
        json_decref(plain);
        json_decref(cured);
        return false;
    }
    const size_t first = inquiry_add(plan, &experiment_gemm, plain, "boundary-given", NO_CASE);
    inquiry_add(plan, &experiment_gemm, cured, "boundary", first);
    /* The pilot's number of calls does not suit another shape. */
    json_object_del(plan->cases[first].extra, "reps");
    json_object_del(plan->cases[first + 1].extra, "reps");
    walk->failed =
        !inquiry_stage(plan, walk->schedule, first, walk->schedule.time_limit / 4, walk->error);
    const struct interval speedup = plan_speedup(plan, first + 1, first);
    *payoff = payoff_of(speedup, plan_margin(plan));
    walk->last_ms = plan_median(plan, first, "ms").middle;
    return !isnan(speedup.middle);
}

static void walk_outwards(struct walk *walk, bool upward)
{
    double paid = walk->start;
    enum payoff payoff = PAYS;
    walk->last_ms = record_real(walk->pilot, "ms");
    for (double value = walk->start; payoff != PAYS_NOT;) {
        const double previous = value;
        value = upward ? fmin(walk->most, value * walk->factor)
                       : fmax(walk->least, floor(value / walk->factor));
        if ((upward ? value <= previous || walk->last_ms > CALL_MS_MOST : value >= previous) ||
            !measure_point(walk, value, &payoff))
            return;
        const double between = round(sqrt(paid * value));
        enum payoff unused;
        if (payoff == PAYS_NOT && paid == previous && between != paid && between != value)
            measure_point(walk, between, &unused);
        paid = payoff == PAYS ? value : paid;
    }
}

bool boundary_conduct(struct plan *plan, struct schedule schedule, const char *role,
                      struct error *error)
{
    struct walk walk = {.plan = plan,
                        .schedule = schedule,
                        .remedy = variant_find(role),
                        .given = plan->cases[0].axes,
                        .pilot = table_lone_row(plan, 0),
                        .axis = plan->settings.boundary,
                        .factor = 2,
                        .least = 1,
                        .error = error};
    walk.schedule.choose = choose_until_decided;
    walk.schedule.rounds = schedule.most_rounds ? POINT_ROUNDS : schedule.rounds;
    if (strcmp(walk.axis, "k") == 0) {
        walk.start = record_real(walk.given, "k");
        walk.factor = 4;
        walk.most = 65536;
    } else if (strcmp(walk.axis, "size") == 0) {
        walk.start = record_real(walk.given, "n");
        walk.most = 4 * walk.start;
    } else {
        walk.start = record_real(walk.pilot, "threads_used");
        walk.most = setting_cpus(walk.given, plan_machine(plan));
    }
    walk_outwards(&walk, false);
    walk_outwards(&walk, true);
    json_decref(walk.pilot);
    return !walk.failed;
}
