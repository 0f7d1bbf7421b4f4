#include "base/record.h"
#include "lab/contend/contend.h"
#include "lab/diagnose/finding.h"
#include "lab/diagnose/inquiry.h"
#include "lab/ipi/ipi.h"

#include <math.h>

static size_t add_writers(struct plan *plan, enum role role, const char *writer, double threads)
{
    json_t *axes = stage_axes(plan, ROLE_GIVEN);
    record_set_text(axes, "writer", writer);
    record_set_count(axes, "beta", 0);
    record_set_real(axes, "threads", threads);
    return stage_add_alike(plan, axes, role, NO_CASE);
}

static bool run_race_control(struct plan *plan, struct schedule schedule,
                             const struct reading *given, double reserve, struct error *error)
{
    if (stage_trials_left(plan) < 2 * COUNTING_ROUNDS + reserve)
        return true;
    const size_t first = add_writers(plan, ROLE_OWN_PAGES, "own", given->threads);
    add_writers(plan, ROLE_SHARED_PAGES, "shared", given->threads);
    schedule.rounds = COUNTING_ROUNDS;
    return stage_run(plan, schedule, first, 2, 0, error);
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

/* The threads that its shootdowns interrupt; 0 if it has none to explain. */
static double others_interrupted(const struct reading *given)
{
    return given->tlb_ipis >= 1 ? fmax(0, fmin(given->threads, given->cpus) - 1) : 0;
}

static bool run_shootdown_control(struct plan *plan, struct schedule schedule,
                                  const struct reading *given, double reserve, struct error *error)
{
    const double others = others_interrupted(given);
    if (others < 1 || stage_trials_left(plan) < 2 * COUNTING_ROUNDS + reserve)
        return true;
    const size_t first = add_shootdowns(plan, ROLE_NO_SHOOTDOWN, 0);
    add_shootdowns(plan, ROLE_SHOOTDOWN, others);
    schedule.rounds = COUNTING_ROUNDS;
    return stage_run(plan, schedule, first, 2, 0, error);
}

/* The same `work`, which this takes over, by callers that are threads and that are processes. */
static size_t add_callers(struct plan *plan, enum role as_threads, enum role as_processes,
                          json_t *work)
{
    record_set_count(work, "callers", plan->settings.callers);
    record_set_text(work, "isolate", "no");
    const size_t threads =
        add_control(plan, &experiment_contend, as_threads, json_copy(work), NO_CASE);
    record_set_text(work, "isolate", "yes");
    add_control(plan, &experiment_contend, as_processes, work, threads);
    return threads;
}

static bool run_lock_controls(struct plan *plan, struct schedule schedule, struct error *error)
{
    if (schedule.most_rounds && stage_trials_left(plan) >= 8 * (double)schedule.rounds)
        schedule.rounds *= 2;
    if (stage_trials_left(plan) < 4 * (double)schedule.rounds)
        return true;
    const size_t first = add_callers(plan, ROLE_CALLERS_THREADS, ROLE_CALLERS_PROCESSES,
                                     json_pack("{ss ss}", "work", "gemm", "alloc", "tls"));
    add_callers(
        plan, ROLE_ALLOCATOR_THREADS, ROLE_ALLOCATOR_PROCESSES,
        json_pack("{ss ss ss}", "work", "none", "alloc", "blas-internal", "huge", "system"));
    return stage_run(plan, schedule, first, 4, schedule.time_limit / 4, error);
}

bool controls_are_missing(const struct evidence *evidence)
{
    return (finding_holds(&finding_page_race, evidence) &&
            role_find(evidence->plan, ROLE_OWN_PAGES) == NO_CASE) ||
           (finding_holds(&finding_read_then_write, evidence) &&
            others_interrupted(evidence->of[ROLE_GIVEN]) >= 1 &&
            role_find(evidence->plan, ROLE_SHOOTDOWN) == NO_CASE);
}

bool controls_run(struct plan *plan, struct schedule schedule, const struct evidence *evidence,
                  double reserve, struct error *error)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    return (plan->settings.callers < 2 || run_lock_controls(plan, schedule, error)) &&
           (!finding_holds(&finding_page_race, evidence) ||
            run_race_control(plan, schedule, given, reserve, error)) &&
           (!finding_holds(&finding_read_then_write, evidence) ||
            run_shootdown_control(plan, schedule, given, reserve, error));
}
