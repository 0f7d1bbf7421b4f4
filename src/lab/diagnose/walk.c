#include "base/record.h"
#include "child/supervisor.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/diagnose/inquiry.h"
#include "lab/diagnose/variant.h"
#include "lab/gemm/gemm.h"

enum { POINT_ROUNDS = 8 };
/* A step up makes a call about four times as slow, and there are dozens. */
#define CALL_MS_MOST 50

struct walk {
    struct plan *plan;
    struct schedule schedule;
    const struct variant *remedy;
    json_t *given; /* Axes. */
    struct circumstances known;
    enum boundary_axis axis;
    double start, factor, least, most;
    double last_ms;
    struct error *error;
    bool failed;
};

static json_t *axes_at(const struct walk *walk, double value)
{
    json_t *axes = json_copy(walk->given);
    if (walk->axis == ALONG_SIZE) {
        record_set_real(axes, "m", fmax(1, round(record_real(axes, "m") * value / walk->start)));
        record_set_real(axes, "n", value);
    } else {
        record_set_real(axes, walk->axis == ALONG_K ? "k" : "threads", value);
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
    json_t *cured = variant_axes(walk->remedy, plain, &walk->known);
    /* A step up can make a trial four times as long. */
    const double trials = 2 * (double)walk->schedule.rounds * (value > walk->start ? 4 : 1);
    if (!cured || interrupt_received() || walk->failed || stage_trials_left(plan) < trials ||
        (walk->axis == ALONG_THREADS && record_real(cured, "threads") != value)) {
        json_decref(plain);
        json_decref(cured);
        return false;
    }
    /* The pilot's number of calls does not suit another shape. */
    const size_t first =
        stage_add(plan, &experiment_gemm, plain, ROLE_BOUNDARY_GIVEN, settings_none(), NO_CASE);
    stage_add(plan, &experiment_gemm, cured, ROLE_BOUNDARY, settings_none(), first);
    walk->failed =
        !stage_run(plan, walk->schedule, first, 2, walk->schedule.time_limit / 4, walk->error);
    const struct interval speedup = plan_speedup(plan, first + 1, first);
    *payoff = payoff_of(speedup, plan_margin(plan));
    walk->last_ms = plan_median(plan, first, "ms").middle;
    return !isnan(speedup.middle);
}

static void walk_outwards(struct walk *walk, bool upward)
{
    double paid = walk->start;
    enum payoff payoff = PAYS;
    walk->last_ms = walk->known.pilot.ms;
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

bool walk_conduct(struct plan *plan, struct schedule schedule, enum role remedy,
                  struct error *error)
{
    struct walk walk = {.plan = plan,
                        .schedule = schedule,
                        .remedy = variant_find(remedy),
                        .given = plan->cases[0].axes,
                        .known = {host_of(plan), reading_of(plan, 0)},
                        .axis = boundary_axis(plan),
                        .factor = 2,
                        .least = 1,
                        .error = error};
    walk.schedule.choose = choose_until_decided;
    walk.schedule.rounds = schedule.most_rounds ? POINT_ROUNDS : schedule.rounds;
    walk.start = boundary_position(walk.axis, &walk.known.pilot);
    if (walk.axis == ALONG_K) {
        walk.factor = 4;
        walk.most = 65536;
    } else {
        walk.most = walk.axis == ALONG_SIZE ? 4 * walk.start : walk.known.pilot.cpus;
    }
    walk_outwards(&walk, false);
    walk_outwards(&walk, true);
    reading_free(&walk.known.pilot);
    return !walk.failed;
}
