#include "diagnose/inquiry.h"

#include "base/heap.h"
#include "base/record.h"
#include "child/supervisor.h"
#include "diagnose/finding.h"
#include "diagnose/remedy.h"
#include "diagnose/variant.h"
#include "engine/table.h"
#include "experiment/experiments.h"
#include "experiment/setting.h"

#include <math.h>

enum { SCREENING_ROUNDS_MOST = 14, COUNTING_ROUNDS = 3, CONFIRMING_ROUNDS = 12 };
/* Ranking the remedies gets further rounds only until this many of the user's calls have passed. */
#define SCREENING_CALLS 1400

size_t inquiry_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                   const char *role, size_t baseline)
{
    /* Every case of the user's shape makes as many calls, so that their windows are alike. */
    struct settings own = settings_none();
    if (experiment == &experiment_gemm)
        own.reps = (size_t)plan_median(plan, 0, "reps").middle;
    else
        own.seconds = INQUIRY_TRIAL_SECONDS;
    const size_t index = plan_add(plan, experiment, axes, baseline);
    case_assign(&plan->cases[index], role, true, &own);
    return index;
}

bool inquiry_stage(struct plan *plan, struct schedule schedule, size_t first, double seconds,
                   struct error *error)
{
    schedule.first = first;
    schedule.time_limit = plan->elapsed_seconds + seconds;
    return schedule_run(plan, &schedule, error);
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
    json_t *pilot = table_lone_row(plan, 0);
    const struct circumstances known = {plan_machine(plan), pilot};
    const bool faults = row_faults(pilot, 0, known.machine);
    for (const struct variant *variant = variants; variant->role; variant++) {
        json_t *axes = faults || !variant->needs_faults
                           ? variant_axes(variant, plan->cases[given].axes, &known)
                           : NULL;
        if (axes && record_is(axes, "prime", "no") && idle > 0)
            record_set_real(axes, "idle", idle);
        if (axes && !is_planned(plan, given, axes))
            inquiry_add(plan, &experiment_gemm, json_incref(axes), variant->role, given);
        json_decref(axes);
    }
    json_decref(pilot);
}

/* Whether faults matter is pursued until its interval is clear of the margin. */
static void choose_screening(const struct plan *plan, size_t given, bool *wanted)
{
    struct evidence evidence = evidence_gather(plan);
    const size_t resident = plan_find_role(plan, "resident");
    const enum fault_cost cost = evidence.given ? evidence_fault_cost(&evidence) : FAULTS_ABSENT;
    const bool marginal =
        cost == FAULTS_COSTLY && plan_speedup(plan, resident, given).low <= 1 + plan_margin(plan);
    if (evidence_row(&evidence, "resident") && (cost == FAULTS_UNCLEAR || marginal))
        wanted[given] = wanted[resident] = true;
    const double budget = SCREENING_CALLS * record_real(evidence.given, "ms") / 1000;
    if (cost != FAULTS_CHEAP && plan->elapsed_seconds < fmax(budget, 6) &&
        plan->cases[given].trials < SCREENING_ROUNDS_MOST)
        for (size_t i = given + 1; i < plan->count; i++)
            if (i != plan_find_role(plan, "priming"))
                want_if_open(plan, i, given, wanted);
    evidence_free(&evidence);
}

static bool run_race_control(struct plan *plan, struct schedule schedule,
                             const struct evidence *evidence, struct error *error)
{
    const size_t first = plan->count;
    for (int shared = 0; shared < 2; shared++) {
        json_t *axes = json_copy(plan->cases[plan_find_role(plan, "given")].axes);
        record_set_text(axes, "writer", shared ? "shared" : "own");
        record_set_count(axes, "beta", 0);
        record_set_count(axes, "threads", record_count(evidence->given, "threads_used"));
        inquiry_add(plan, &experiment_gemm, axes, shared ? "shared-pages" : "own-pages", NO_CASE);
    }
    schedule.rounds = COUNTING_ROUNDS;
    return inquiry_stage(plan, schedule, first, 0, error);
}

/* The default axes of another experiment, with the user's wherever they mean the same. */
static json_t *borrowed_axes(const struct plan *plan, const struct experiment *experiment,
                             json_t *own)
{
    json_t *axes = experiment_defaults(experiment);
    json_object_update_existing(axes, plan->cases[0].axes);
    json_object_update_new(axes, own);
    return axes;
}

static bool run_shootdown_control(struct plan *plan, struct schedule schedule,
                                  const struct evidence *evidence, struct error *error)
{
    const double others = fmin(record_real(evidence->given, "threads_used"),
                               setting_cpus(evidence->given, evidence->machine)) -
                          1;
    if (!(others >= 1) || !(record_real(evidence->given, "tlb_ipis") >= 1))
        return true;
    const size_t first = plan->count;
    for (int crowd = 0; crowd < 2; crowd++) {
        json_t *axes =
            borrowed_axes(plan, &experiment_ipi,
                          json_pack("{ss si}", "method", "cow", "busy", crowd * (int)others));
        inquiry_add(plan, &experiment_ipi, axes, crowd ? "shootdown" : "no-shootdown", NO_CASE);
    }
    schedule.rounds = COUNTING_ROUNDS;
    return inquiry_stage(plan, schedule, first, 0, error);
}

static bool run_lock_controls(struct plan *plan, struct schedule schedule, struct error *error)
{
    static const char *const roles[] = {"callers-threads", "callers-processes", "allocator-threads",
                                        "allocator-processes"};
    const size_t first = plan->count;
    for (size_t i = 0; i < LENGTH(roles); i++) {
        json_t *own = json_pack("{sI ss ss ss}", "callers", (json_int_t)plan->settings.callers,
                                "isolate", i % 2 ? "yes" : "no", "work", i < 2 ? "gemm" : "none",
                                "alloc", i < 2 ? "tls" : "blas-internal");
        if (i >= 2)
            record_set_text(own, "huge", "system");
        inquiry_add(plan, &experiment_contend, borrowed_axes(plan, &experiment_contend, own),
                    roles[i], i % 2 ? first + i - 1 : NO_CASE);
    }
    schedule.rounds += schedule.most_rounds ? schedule.rounds : 0;
    return inquiry_stage(plan, schedule, first, schedule.time_limit / 4, error);
}

/* The best of many looks better than it is, so its figure comes from trials that did not pick it.
 */
static bool confirm(struct plan *plan, struct schedule schedule, const char *role,
                    struct error *error)
{
    const size_t again = inquiry_add(plan, &experiment_gemm,
                                     json_copy(plan->cases[plan_find_role(plan, "given")].axes),
                                     "given-again", NO_CASE);
    const size_t remedy =
        inquiry_add(plan, &experiment_gemm, json_copy(plan->cases[plan_find_role(plan, role)].axes),
                    "confirm", again);
    record_set_text(plan->cases[remedy].extra, "remedy", role);
    if (schedule.most_rounds && schedule.rounds < CONFIRMING_ROUNDS)
        schedule.rounds = CONFIRMING_ROUNDS;
    if (!inquiry_stage(plan, schedule, again, schedule.time_limit / 4, error))
        return false;
    return !plan->settings.boundary || plan_verdict(plan, remedy, again) != VERDICT_FASTER ||
           boundary_conduct(plan, schedule, role, error);
}

static bool follow_up(struct plan *plan, struct schedule schedule, struct error *error)
{
    struct evidence evidence = evidence_gather(plan);
    const char *candidate = remedy_candidate(&evidence);
    const bool done = (!finding_holds(&finding_page_race, &evidence) ||
                       run_race_control(plan, schedule, &evidence, error)) &&
                      (!finding_holds(&finding_read_then_write, &evidence) ||
                       run_shootdown_control(plan, schedule, &evidence, error)) &&
                      (plan->settings.callers < 2 || run_lock_controls(plan, schedule, error)) &&
                      (!candidate || confirm(plan, schedule, candidate, error));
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

    const size_t given =
        inquiry_add(plan, &experiment_gemm, json_copy(plan->cases[0].axes), "given", NO_CASE);
    json_object_del(plan->cases[given].extra, "optional");
    plan->cases[given].optional = false;
    add_variants(plan, given, plan->settings.unprimed_idle);
    struct schedule screening = schedule;
    screening.first = given;
    screening.choose = choose_screening;
    return schedule_run(plan, &screening, error) &&
           (interrupt_received() || follow_up(plan, schedule, error));
}
