#include "tune/race.h"

#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "engine/process.h"
#include "experiment/experiments.h"
#include "tune/candidate.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_RUN, PLAIN, FIRST_CANDIDATE };
enum { CONFIRMING_ROUNDS = 8, CONFIRMING_ROUNDS_MOST = 20, FINALISTS = 4 };

/* Takes over `extra`, a treatment; NULL is the plain run. */
static size_t add_case(struct plan *plan, const char *name, const char *role, json_t *extra,
                       size_t baseline)
{
    extra = extra ? extra : json_pack("{s[]}", "prefix");
    json_object_update_new(extra,
                           json_pack("{ss sb}", "role", role, "optional", baseline != NO_CASE));
    return plan_add(plan, &experiment_program, json_pack("{ss}", "candidate", name), extra,
                    baseline);
}

/* The loader only grumbles about a missing preload, so a tiny trial has to tell. */
static bool is_installed(const struct plan *plan, const char *malloc_library)
{
    struct plan *probe =
        plan_new(&experiment_gemm, json_incref(plan->header), json_pack("{si}", "reps", 1));
    json_t *axes = experiment_defaults(&experiment_gemm);
    json_object_update_new(axes, json_pack("{si si si ss ss}", "n", 1, "m", 1, "threads", 1,
                                           "writer", "own", "preload", malloc_library));
    struct error unused;
    json_t *sample =
        process_run_trial(probe, plan_add(probe, &experiment_gemm, axes, NULL, NO_CASE), &unused);
    const bool installed = sample != NULL;
    json_decref(sample);
    plan_free(probe);
    return installed;
}

void race_add_cases(struct plan *plan, const json_t *chosen, const json_t *thread_counts)
{
    add_case(plan, "plain", "first", NULL, NO_CASE);
    add_case(plan, "plain", "plain", NULL, NO_CASE);
    for (const struct candidate *candidate = candidates; candidate->name; candidate++) {
        if (chosen && !array_holds(chosen, candidate->name))
            continue;
        const size_t index = add_case(plan, candidate->name, "candidate",
                                      candidate_treatment(candidate, plan->program[0]), PLAIN);
        if (candidate->malloc_library && !is_installed(plan, candidate->malloc_library))
            record_set_text(plan->cases[index].extra, "missing", candidate->malloc_library);
    }
    for (size_t i = 0; i < json_array_size(thread_counts); i++) {
        const size_t threads = (size_t)json_integer_value(json_array_get(thread_counts, i));
        char *name = text_format("threads-%zu", threads);
        add_case(plan, name, "candidate", threads_treatment(threads, plan->program[0]), PLAIN);
        free(name);
    }
}

/* All run twice; then the better half does; then a few finalists. */
static size_t places_in_round(size_t round, size_t entrants)
{
    const size_t places = round < 2                               ? entrants
                          : round < 4 && entrants / 2 > FINALISTS ? entrants / 2
                                                                  : FINALISTS;
    return places < entrants ? places : entrants;
}

static size_t entrants_of(const struct plan *plan)
{
    size_t count = 0;
    for (size_t i = FIRST_CANDIDATE; i < plan->count; i++)
        count += !record_has(plan->cases[i].extra, "missing");
    return count;
}

size_t race_most_runs(const struct plan *plan)
{
    size_t runs = 1 + 2 * CONFIRMING_ROUNDS_MOST;
    for (size_t round = 0; round < record_count(plan->settings, "most_rounds"); round++)
        runs += 1 + places_in_round(round, entrants_of(plan));
    return runs;
}

/* The fastest candidate among those with that many trials that is not yet wanted, or NO_CASE. */
static size_t leader(const struct plan *plan, size_t trials, const bool *wanted, double *speedup)
{
    size_t best = NO_CASE;
    *speedup = 0;
    for (size_t i = FIRST_CANDIDATE; i < plan->count; i++) {
        const double own = plan_speedup(plan, i, PLAIN).middle;
        if (plan->cases[i].trials >= trials && !(wanted && wanted[i]) && own > *speedup) {
            best = i;
            *speedup = own;
        }
    }
    return best;
}

static void choose_leaders(const struct plan *plan, size_t first, bool *wanted)
{
    (void)first;
    const size_t round = plan->cases[PLAIN].trials;
    double best = 0;
    for (size_t place = 0; place < places_in_round(round, entrants_of(plan)); place++) {
        double speedup;
        const size_t next = leader(plan, round, wanted, &speedup);
        best = fmax(best, speedup);
        if (next == NO_CASE || speedup < best / 2)
            return;
        wanted[next] = wanted[PLAIN] = true;
    }
}

static bool confirm(struct plan *plan, struct schedule schedule, struct error *error)
{
    /* A time limit can end a round half way, so finalists may differ by a trial. */
    double speedup;
    const size_t rounds = plan->cases[PLAIN].trials;
    const size_t winner = leader(plan, rounds > 1 ? rounds - 1 : 1, NULL, &speedup);
    if (winner == NO_CASE || speedup <= 1 + plan_margin(plan) / 2 || interrupt_received())
        return true;
    schedule.first = add_case(plan, "plain", "plain-again", NULL, NO_CASE);
    add_case(plan, record_text(plan->cases[winner].axes, "candidate"), "confirm",
             json_copy(plan->cases[winner].extra), schedule.first);
    schedule.rounds = CONFIRMING_ROUNDS;
    schedule.most_rounds = CONFIRMING_ROUNDS_MOST;
    return schedule_run(plan, &schedule, error);
}

static void choose_first(const struct plan *plan, size_t first, bool *wanted)
{
    (void)plan;
    wanted[first] = true;
}

bool race_conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    /* The first run is alone: it proves that the program works, and warms the file cache. */
    const struct schedule alone = {
        .most_rounds = 1, .time_limit = INFINITY, .choose = choose_first, .saved = schedule.saved};
    const bool ran = schedule_run(plan, &alone, error);
    if (!ran || plan->cases[FIRST_RUN].status != STATUS_OK || interrupt_received())
        return ran;
    if (!record_has(plan->settings, "timeout"))
        record_set_real(plan->settings, "candidate_timeout",
                        10 + 10 * plan_median(plan, FIRST_RUN, "seconds").middle);

    struct schedule race = schedule;
    race.first = PLAIN;

    race.most_rounds = record_count(plan->settings, "most_rounds");
    race.choose = choose_leaders;
    return schedule_run(plan, &race, error) && confirm(plan, schedule, error);
}
