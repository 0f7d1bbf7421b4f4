#include "lab/diagnose/inquiry.h"

#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "lab/diagnose/remedy.h"
#include "lab/diagnose/variant.h"
#include "lab/gemm/gemm.h"

#include <math.h>
#include <stdlib.h>

void inquiry_prepare(struct plan *plan)
{
    struct plan_case *pilot = &plan->cases[0];
    const struct settings none = settings_none();
    case_assign(pilot, role_name(ROLE_PILOT), false, &none);
    plan->settings.trial_seconds = STAGE_TRIAL_SECONDS;
    /* Priming undoes a wait, so only the control without it needs one. */
    if (record_is(pilot->axes, "prime", "yes")) {
        plan->settings.unprimed_idle = record_real(pilot->axes, "idle");
        record_set_count(pilot->axes, "idle", 0);
    }
}

static bool run_once(struct plan *plan, struct schedule schedule, size_t first, struct error *error)
{
    schedule.rounds = 1;
    schedule.most_rounds = 0;
    return stage_run(plan, schedule, first, 1, 0, error);
}

/* One trial will do, since noise can only raise the price, and it serves as a bound. */
static bool price_faults(struct plan *plan, struct schedule schedule, struct error *error)
{
    /* No machine is quicker than this, to take a fault and to clear a page. */
    const double fault_ms = 2e-4;
    const double page_ms = 5e-5;
    struct reading pilot = reading_of(plan, 0);
    const double least_ms =
        evidence_fault_allowance(&pilot) * (pilot.faults * fault_ms + pilot.pages * page_ms);
    const bool may_be_cheap = reading_is_fresh(&pilot, 0) && pilot.shape.k > 1 &&
                              shape_has_own_k(&pilot.shape) &&
                              least_ms < plan_margin(plan) * pilot.ms;
    reading_free(&pilot);
    if (!may_be_cheap || stage_trials_left(plan) < 2)
        return true;
    json_t *axes = stage_axes(plan, ROLE_PILOT);
    record_set_count(axes, "k", 1);
    return run_once(
        plan, schedule,
        stage_add(plan, &experiment_gemm, axes, ROLE_FAULT_PRICE, settings_none(), NO_CASE), error);
}

/* For each role, the axes of the variant if it applies and is no other's twin. */
static void list_variants(const struct plan *plan, json_t *axes[static ROLE_COUNT])
{
    struct evidence evidence = evidence_gather(plan);
    const bool faults = evidence_faults_may_matter(&evidence);
    for (const struct variant *variant = variants; variant->role; variant++) {
        json_t *own = (faults || variant->without_faults) && variant->purpose < purposes_of(plan)
                          ? variant_axes(variant, plan->cases[0].axes, &evidence)
                          : NULL;
        if (own && record_is(own, "prime", "no") && plan->settings.unprimed_idle > 0)
            record_set_real(own, "idle", plan->settings.unprimed_idle);
        bool twin = false;
        for (const struct variant *earlier = variants; earlier < variant; earlier++)
            twin |= json_equal(axes[earlier->role], own) != 0;
        axes[variant->role] = twin ? NULL : json_incref(own);
        json_decref(own);
    }
    evidence_free(&evidence);
}

/* The least time in which the cases for each purpose can serve it. */
static void price_purposes(const struct plan *plan, json_t *const axes[static ROLE_COUNT],
                           double seconds[static PURPOSE_COUNT])
{
    const double trial = stage_trial_seconds(plan, plan->cases[0].axes);
    for (const struct variant *variant = variants; variant->role; variant++) {
        const bool timed = variant->purpose == FOR_COST || variant->purpose == FOR_RECYCLING;
        if (axes[variant->role])
            seconds[variant->purpose] +=
                (timed ? TRIALS_FOR_INTERVAL : 1) * stage_trial_seconds(plan, axes[variant->role]);
    }
    seconds[FOR_COST] += TRIALS_FOR_INTERVAL * trial;
    if (seconds[FOR_FRESH_OUTPUTS] > 0)
        seconds[FOR_FRESH_OUTPUTS] += CONFIRMING_TRIALS * trial;
}

/* Marks what fits the user's time limit, and tells them at once what does not. */
static void choose_purposes(const struct plan *plan, const struct schedule *schedule,
                            json_t *const axes[static ROLE_COUNT],
                            bool served[static PURPOSE_COUNT])
{
    double seconds[PURPOSE_COUNT] = {0};
    price_purposes(plan, axes, seconds);
    double left = stage_seconds_left(plan);
    double all = plan->elapsed_seconds;
    char *lacks = NULL;
    for (enum purpose purpose = FOR_COST; purpose < PURPOSE_COUNT; purpose++) {
        /* Counts need no interval, so they are had even where that is not. */
        served[purpose] = seconds[purpose] <= left && (!lacks || purpose == FOR_MECHANISM);
        if (served[purpose])
            left -= seconds[purpose];
        else if (seconds[purpose] > 0)
            text_add(&lacks, ", ", "%s", purpose_text(purpose));
        if (purpose == FOR_COST && !served[purpose])
            left -= seconds[purpose] / TRIALS_FOR_INTERVAL;
        all += seconds[purpose];
    }
    served[FOR_COST] |= stage_trials_left(plan) >= 2;
    if (lacks && schedule->announce) {
        char *text = text_format("a trial takes about %s s, so --time-limit %g leaves no room for: "
                                 "%s. All of it needs about %.0f s",
                                 text_number(stage_trial_seconds(plan, plan->cases[0].axes)).text,
                                 plan->settings.time_limit, lacks, ceil(1.3 * all));
        schedule->announce(text);
        free(text);
    }
    free(lacks);
}

static void add_variants(struct plan *plan, const struct schedule *schedule, size_t given)
{
    json_t *axes[ROLE_COUNT] = {0};
    bool served[PURPOSE_COUNT];
    list_variants(plan, axes);
    choose_purposes(plan, schedule, axes, served);
    for (const struct variant *variant = variants; variant->role; variant++) {
        const size_t against = variant->against && record_is(plan->cases[0].axes, "alloc", "arena")
                                   ? role_find(plan, variant->against)
                                   : NO_CASE;
        if (given != NO_CASE && axes[variant->role] && served[variant->purpose])
            stage_add_alike(plan, axes[variant->role], variant->role,
                            against == NO_CASE ? given : against);
        else
            json_decref(axes[variant->role]);
    }
}

/* Giving up on one that no longer looks faster adds no wrong recommendation. */
static void choose_while_promising(const struct plan *plan, size_t first, bool *wanted)
{
    const struct interval speedup = plan_speedup(plan, first + 1, first);
    wanted[first] = wanted[first + 1] = verdict_of(speedup, plan_margin(plan)) == VERDICT_UNCLEAR &&
                                        speedup.middle > 1 + plan_margin(plan);
}

/*
 * The best of many looks better than it is, so its figure comes from trials of its own. Those also
 * allocate as the code of the advice does.
 */
static bool confirm(struct plan *plan, struct schedule schedule, const struct evidence *evidence,
                    enum role variant, struct error *error)
{
    json_t *plain = stage_axes(plan, ROLE_GIVEN);
    variant_leave_arena(plain);
    json_t *cured = variant_axes(variant_find(variant), plain, evidence);
    if (!cured) {
        json_decref(plain);
        return true;
    }
    const size_t again = stage_add_alike(plan, plain, ROLE_GIVEN_AGAIN, NO_CASE);
    struct settings own = stage_like_pilot(plan);
    own.remedy = role_name(variant);
    stage_add(plan, &experiment_gemm, cured, ROLE_CONFIRM, own, again);
    schedule.choose = choose_while_promising;
    return stage_run(plan, schedule, again, 2, schedule.time_limit / 4, error);
}

bool inquiry_is_sound(const struct plan *plan, struct error *error)
{
    const enum role remedy = role_being_confirmed(plan);
    return (role_find(plan, ROLE_PILOT) == 0 && plan->cases[0].experiment == &experiment_gemm &&
            (role_find(plan, ROLE_CONFIRM) == NO_CASE || variant_find(remedy))) ||
           FAIL(error, "it is damaged, and lacks the first trial or the remedy that it confirms");
}

static bool has_variants(const struct plan *plan)
{
    const enum role last = role_named(plan->cases[plan->count - 1].role);
    const size_t given = role_find(plan, ROLE_GIVEN);
    return given != NO_CASE &&
           (plan->cases[given].trials || (last != ROLE_GIVEN && last != ROLE_FAULT_PRICE));
}

static bool follow_up(struct plan *plan, struct schedule schedule, struct error *error)
{
    struct evidence evidence = evidence_gather(plan);
    const enum role chosen = role_being_confirmed(plan);
    const enum role candidate = chosen != ROLE_NONE ? chosen : remedy_candidate(&evidence);
    const bool done = controls_run(plan, schedule, &evidence,
                                   candidate == ROLE_NONE ? 0 : CONFIRMING_TRIALS, error) &&
                      (candidate == ROLE_NONE || interrupt_received() ||
                       (chosen == ROLE_NONE && stage_trials_left(plan) < CONFIRMING_TRIALS) ||
                       confirm(plan, schedule, &evidence, candidate, error));
    evidence_free(&evidence);
    return done && walk_conduct(plan, schedule, error);
}

bool inquiry_conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    if (!run_once(plan, schedule, 0, error))
        return false;
    if (plan->cases[0].status != STATUS_OK || interrupt_received())
        return true;

    schedule.may_start = stage_may_start;
    if (!has_variants(plan)) {
        if (stage_trials_left(plan) >= 2)
            stage_add_alike(plan, stage_axes(plan, ROLE_PILOT), ROLE_GIVEN, NO_CASE);
        if (!price_faults(plan, schedule, error))
            return false;
        add_variants(plan, &schedule, role_find(plan, ROLE_GIVEN));
    }
    const size_t given = role_find(plan, ROLE_GIVEN);
    return given == NO_CASE || (screening_run(plan, schedule, given, error) &&
                                (interrupt_received() || plan->cases[given].status != STATUS_OK ||
                                 follow_up(plan, schedule, error)));
}
