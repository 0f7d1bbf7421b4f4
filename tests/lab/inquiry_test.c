/* The course of a diagnosis, its advice and its time, on a simulated machine. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/diagnose/inquiry.h"
#include "lab/gemm/gemm.h"

#include <stdlib.h>
#include <string.h>

struct machine {
    double arithmetic_ms;                /* At a k of 32, on all threads. */
    double faults_ms;                    /* Of a fresh output in small pages. */
    double huge_factor, prefault_factor; /* What is left of that. */
    double noise;
    double trial_seconds;
};

static struct {
    struct machine machine;
    struct plan *plan;
    uint64_t seed;
    size_t trials, announced_after;
    double seconds;
} model = {.seed = 17};

static json_t *simulate(const struct plan *plan, size_t index, struct error *error)
{
    (void)error;
    const struct machine *machine = &model.machine;
    const json_t *axes = plan->cases[index].axes;
    const bool fresh = record_is(axes, "start", "fresh") && !record_is(axes, "alloc", "reuse") &&
                       !record_is(axes, "preload", "fix");
    const bool huge = record_is(axes, "huge", "yes");
    const double threads = record_count(axes, "threads") ? record_real(axes, "threads") : 2;
    double ms = machine->arithmetic_ms * record_real(axes, "k") / 32 * 2 / threads;
    if (fresh)
        ms += machine->faults_ms * (huge ? machine->huge_factor : 1) *
              (record_is(axes, "prefault", "none") ? 1 : machine->prefault_factor);
    ms *= exp(machine->noise * (2 * random_unit(&model.seed) - 1));
    const double seconds = machine->trial_seconds * (0.5 + 1 / threads);
    model.plan->elapsed_seconds += seconds;
    model.seconds += seconds;
    model.trials++;
    return json_pack("{sf sf sf si sf si sf}", "ms", ms, "faults",
                     !fresh ? 0.0
                     : huge ? 4.0
                            : 2048.0,
                     "huge_share", huge ? 1.0 : 0.0, "pages", 2048, "threads_used", threads, "reps",
                     4, "seconds", machine->trial_seconds / 4);
}

static void announce(const char *text)
{
    (void)text;
    model.announced_after = model.trials;
}

/* `limit` is the user's, or 0. The diagnosis borrows from a plan that lasts until the next. */
static struct diagnosis diagnose(struct machine machine, double limit)
{
    plan_free(model.plan);
    struct plan *plan = model.plan =
        plan_new(&experiment_gemm,
                 json_pack("{s{si si si ss}}", "machine", "cpus_usable", 2, "page_bytes", 4096,
                           "thp_bytes", 2097152, "thp_enabled", "madvise"),
                 json_pack("{si sb sb sb si sf}", "margin", 5, "sequential", true, "screens", true,
                           "strict_limit", limit > 0, "rounds", TRIALS_FOR_INTERVAL, "time_limit",
                           limit > 0 ? limit : 30));
    plan->settings.seed = random_next(&model.seed);
    plan_add(plan, &experiment_gemm, experiment_defaults(&experiment_gemm), NO_CASE);
    inquiry_prepare(plan);
    model.machine = machine;
    model.trials = model.announced_after = 0;
    model.seconds = 0;
    struct error error;
    inquiry_conduct(plan,
                    (struct schedule){.rounds = TRIALS_FOR_INTERVAL,
                                      .most_rounds = TRIALS_MOST,
                                      .time_limit = plan->settings.time_limit,
                                      .run_trial = simulate,
                                      .announce = announce},
                    &error);
    return diagnosis_of(plan);
}

/* Those actions, with the largest figure first. */
static bool advises(const struct diagnosis *diagnosis, const char *expected)
{
    json_t *actions = value_of_spaced(expected);
    bool same = json_array_size(actions) == diagnosis->advice_count;
    for (const struct advice *advice = diagnosis->advice;
         advice < diagnosis->advice + diagnosis->advice_count; advice++)
        same = same && array_holds(actions, action_name(advice->remedy.change.action)) &&
               (advice == diagnosis->advice ||
                advice[-1].remedy.speedup.middle >= advice->remedy.speedup.middle);
    json_decref(actions);
    return same;
}

static const struct machine usual = {.arithmetic_ms = 2,
                                     .faults_ms = 4,
                                     .huge_factor = 0.1,
                                     .prefault_factor = 1.3,
                                     .noise = 0.1,
                                     .trial_seconds = 0.06};

static void test_a_clear_case(void)
{
    enum { RUNS = 20 };
    size_t right = 0;
    size_t most = 0;
    for (size_t run = 0; run < RUNS; run++) {
        struct diagnosis diagnosis = diagnose(usual, 0);
        right += advises(&diagnosis, "reuse fix huge-pages") &&
                 diagnosis.fault_cost == FAULTS_COSTLY &&
                 diagnosis.evidence.of[ROLE_MEMSET]->trials == 1;
        most = model.trials > most ? model.trials : most;
        diagnosis_free(&diagnosis);
    }
    tap_check(right == RUNS,
              "reuse, fix and huge pages, and a harmful remedy gets one trial: %zu of %d", right,
              RUNS);
    tap_check(most <= 70, "...in at most %zu trials", most);

    struct machine other = usual;
    other.huge_factor = 1.5;
    other.prefault_factor = 0.3;
    struct diagnosis diagnosis = diagnose(other, 0);
    tap_check(advises(&diagnosis, "reuse fix prefault"), "where a prefault wins, it is advised");
    diagnosis_free(&diagnosis);
}

static void test_error_rate(void)
{
    enum { RUNS = 120 };
    struct machine useless = usual;
    useless.huge_factor = useless.prefault_factor = 1;
    useless.noise = 0.3;
    useless.trial_seconds = 0.3;
    size_t wrong = 0;
    for (size_t run = 0; run < RUNS; run++) {
        struct diagnosis diagnosis = diagnose(useless, 0);
        wrong += diagnosis.confirmed;
        diagnosis_free(&diagnosis);
    }
    tap_check(wrong <= RUNS / 20, "among remedies that do nothing, one is recommended in %zu of %d",
              wrong, RUNS);
}

static void test_limits(void)
{
    static const double limits[] = {1, 2, 3.5, 5, 6, 8, 11, 14, 20};
    struct machine slow = usual;
    slow.trial_seconds = 0.3;
    double worst = 0;
    size_t told = 0;
    size_t lacking = 0;
    for (size_t i = 0; i < 2 * LENGTH(limits); i++) {
        slow.noise = i < LENGTH(limits) ? 0.1 : 0.8;
        const double limit = limits[i % LENGTH(limits)];
        struct diagnosis diagnosis = diagnose(slow, limit);
        worst = fmax(worst, model.seconds / limit);
        lacking += diagnosis.lacks && !diagnosis.evidence.of[ROLE_HUGE]->ran;
        told += diagnosis.lacks && model.announced_after == 1;
        if (i < LENGTH(limits) && limit == 6)
            tap_check(diagnosis.fault_cost == FAULTS_COSTLY && advises(&diagnosis, "nothing"),
                      "twenty trials still give a cost, and no advice that was not measured");
        if (i < LENGTH(limits) && limit == 20)
            tap_check(!diagnosis.lacks && advises(&diagnosis, "reuse fix huge-pages"),
                      "enough time gives all");
        diagnosis_free(&diagnosis);
    }
    tap_check(worst <= 1.2, "a limit is kept within a fifth, also in noise: %.2f", worst);
    tap_check(lacking >= 10 && told == lacking,
              "what is left out is said after the first trial, and in the result: %zu of %zu", told,
              lacking);
    slow.trial_seconds = 20;
    slow.noise = 0.1;
    struct diagnosis diagnosis = diagnose(slow, 0);
    tap_check(advises(&diagnosis, "reuse fix huge-pages"),
              "the default limit keeps nothing from being decided");
    diagnosis_free(&diagnosis);
}

int main(void)
{
    test_a_clear_case();
    test_error_rate();
    test_limits();
    plan_free(model.plan);
    return tap_done();
}
