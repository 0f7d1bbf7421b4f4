#include "diagnose/inquiry.h"

#include "base/record.h"
#include "child/supervisor.h"
#include "diagnose/finding.h"
#include "diagnose/remedy.h"
#include "diagnose/stage.h"
#include "diagnose/variant.h"
#include "diagnose/walk.h"
#include "experiment/experiments.h"

#include <math.h>

enum { SCREENING_ROUNDS_MOST = 14, COUNTING_ROUNDS = 3, CONFIRMING_ROUNDS = 12 };
/* Ranking the remedies gets further rounds only until this many of the user's calls have passed. */
#define SCREENING_CALLS 1400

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

/* A case of the user's shape. */
static size_t add_alike(struct plan *plan, json_t *axes, enum role role, size_t baseline)
{
    return stage_add(plan, &experiment_gemm, axes, role, stage_like_pilot(plan), baseline);
}

static json_t *copy_axes(const struct plan *plan, enum role role)
{
    return json_copy(plan->cases[role_find(plan, role)].axes);
}

static bool is_planned(const struct plan *plan, size_t first, const json_t *axes)
{
    for (size_t i = first; i < plan->count; i++)
        if (json_equal(plan->cases[i].axes, axes))
            return true;
    return false;
}

static void add_variants(struct plan *plan, size_t given, double idle)
{
    struct circumstances known = {host_of(plan), reading_of(plan, 0)};
    const bool faults = reading_is_fresh(&known.pilot, 0);
    for (const struct variant *variant = variants; variant->role; variant++) {
        json_t *axes = faults || variant->without_faults
                           ? variant_axes(variant, plan->cases[given].axes, &known)
                           : NULL;
        if (axes && record_is(axes, "prime", "no") && idle > 0)
            record_set_real(axes, "idle", idle);
        if (axes && !is_planned(plan, given, axes))
            add_alike(plan, json_incref(axes), variant->role, given);
        json_decref(axes);
    }
    reading_free(&known.pilot);
}

/* Whether faults matter is pursued until its interval is clear of the margin. */
static void choose_screening(const struct plan *plan, size_t given, bool *wanted)
{
    struct evidence evidence = evidence_gather(plan);
    const struct reading *resident = evidence.of[ROLE_RESIDENT];
    const enum fault_cost cost = evidence_fault_cost(&evidence);
    const bool marginal = cost == FAULTS_COSTLY && resident->speedup.low <= 1 + evidence.margin;
    if (resident->ran && (cost == FAULTS_UNCLEAR || marginal))
        wanted[given] = wanted[resident->index] = true;
    const double budget = SCREENING_CALLS * evidence.of[ROLE_GIVEN]->ms / 1000;
    if (cost != FAULTS_CHEAP && plan->elapsed_seconds < fmax(budget, 6) &&
        plan->cases[given].trials < SCREENING_ROUNDS_MOST)
        for (size_t i = given + 1; i < plan->count; i++)
            if (i != role_find(plan, ROLE_PRIMING))
                want_if_open(plan, i, given, wanted);
    evidence_free(&evidence);
}

static size_t add_writers(struct plan *plan, enum role role, const char *writer, double threads)
{
    json_t *axes = copy_axes(plan, ROLE_GIVEN);
    record_set_text(axes, "writer", writer);
    record_set_count(axes, "beta", 0);
    record_set_real(axes, "threads", threads);
    return add_alike(plan, axes, role, NO_CASE);
}

static bool run_race_control(struct plan *plan, struct schedule schedule,
                             const struct reading *given, struct error *error)
{
    const size_t first = add_writers(plan, ROLE_OWN_PAGES, "own", given->threads);
    add_writers(plan, ROLE_SHARED_PAGES, "shared", given->threads);
    schedule.rounds = COUNTING_ROUNDS;
    return stage_run(plan, schedule, first, 0, error);
}

/* A case of another experiment, with the user's axes wherever they mean the same, and `own`. */
static size_t add_control(struct plan *plan, const struct experiment *experiment, enum role role,
                          json_t *own, size_t baseline)
{
    json_t *axes = experiment_defaults(experiment);
    json_object_update_existing(axes, plan->cases[0].axes);
    json_object_update_new(axes, own);
    return stage_add(plan, experiment, axes, role, settings_none(), baseline);
}

static size_t add_shootdowns(struct plan *plan, enum role role, double busy)
{
    return add_control(plan, &experiment_ipi, role,
                       json_pack("{ss so}", "method", "cow", "busy", value_of_real(busy)), NO_CASE);
}

static bool run_shootdown_control(struct plan *plan, struct schedule schedule,
                                  const struct reading *given, struct error *error)
{
    const double others = fmin(given->threads, given->cpus) - 1;
    if (!(others >= 1) || !(given->tlb_ipis >= 1))
        return true;
    const size_t first = add_shootdowns(plan, ROLE_NO_SHOOTDOWN, 0);
    add_shootdowns(plan, ROLE_SHOOTDOWN, others);
    schedule.rounds = COUNTING_ROUNDS;
    return stage_run(plan, schedule, first, 0, error);
}

/* The same `work`, which this takes over, by callers that are threads and that are processes. */
static void add_callers(struct plan *plan, enum role as_threads, enum role as_processes,
                        json_t *work)
{
    record_set_count(work, "callers", plan->settings.callers);
    record_set_text(work, "isolate", "no");
    const size_t threads =
        add_control(plan, &experiment_contend, as_threads, json_copy(work), NO_CASE);
    record_set_text(work, "isolate", "yes");
    add_control(plan, &experiment_contend, as_processes, work, threads);
}

static bool run_lock_controls(struct plan *plan, struct schedule schedule, struct error *error)
{
    const size_t first = plan->count;
    add_callers(plan, ROLE_CALLERS_THREADS, ROLE_CALLERS_PROCESSES,
                json_pack("{ss ss}", "work", "gemm", "alloc", "tls"));
    add_callers(
        plan, ROLE_ALLOCATOR_THREADS, ROLE_ALLOCATOR_PROCESSES,
        json_pack("{ss ss ss}", "work", "none", "alloc", "blas-internal", "huge", "system"));
    if (schedule.most_rounds)
        schedule.rounds *= 2;
    return stage_run(plan, schedule, first, schedule.time_limit / 4, error);
}

/* The best of many looks better than it is, so its figure comes from trials of its own. */
static bool confirm(struct plan *plan, struct schedule schedule, enum role variant,
                    struct error *error)
{
    const size_t again = add_alike(plan, copy_axes(plan, ROLE_GIVEN), ROLE_GIVEN_AGAIN, NO_CASE);
    struct settings own = stage_like_pilot(plan);
    own.remedy = role_name(variant);
    const size_t remedy =
        stage_add(plan, &experiment_gemm, copy_axes(plan, variant), ROLE_CONFIRM, own, again);
    if (schedule.most_rounds && schedule.rounds < CONFIRMING_ROUNDS)
        schedule.rounds = CONFIRMING_ROUNDS;
    if (!stage_run(plan, schedule, again, schedule.time_limit / 4, error))
        return false;
    return !plan->settings.boundary || plan_verdict(plan, remedy, again) != VERDICT_FASTER ||
           walk_conduct(plan, schedule, variant, error);
}

static bool follow_up(struct plan *plan, struct schedule schedule, struct error *error)
{
    struct evidence evidence = evidence_gather(plan);
    const struct reading *given = evidence.of[ROLE_GIVEN];
    const enum role candidate = remedy_candidate(&evidence);
    const bool done = (!finding_holds(&finding_page_race, &evidence) ||
                       run_race_control(plan, schedule, given, error)) &&
                      (!finding_holds(&finding_read_then_write, &evidence) ||
                       run_shootdown_control(plan, schedule, given, error)) &&
                      (plan->settings.callers < 2 || run_lock_controls(plan, schedule, error)) &&
                      (candidate == ROLE_NONE || confirm(plan, schedule, candidate, error));
    evidence_free(&evidence);
    return done;
}

bool inquiry_conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    struct schedule once = schedule;
    once.rounds = 1;
    once.most_rounds = 0;
    if (!schedule_run(plan, &once, error))
        return false;
    if (plan->cases[0].status != STATUS_OK || interrupt_received())
        return true;

    const size_t given = add_alike(plan, copy_axes(plan, ROLE_PILOT), ROLE_GIVEN, NO_CASE);
    add_variants(plan, given, plan->settings.unprimed_idle);
    struct schedule screening = schedule;
    screening.first = given;
    screening.choose = choose_screening;
    return schedule_run(plan, &screening, error) &&
           (interrupt_received() || follow_up(plan, schedule, error));
}
