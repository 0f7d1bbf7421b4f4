#include "tune/race.h"

#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "experiment/experiments.h"
#include "experiment/probe.h"
#include "tune/candidate.h"
#include "tune/role.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_RUN, PLAIN, FIRST_CANDIDATE };
enum { CONFIRMING_ROUNDS = 8, CONFIRMING_ROUNDS_MOST = 20, FINALISTS = 4 };

/* Frees the treatment. */
static size_t add_case(struct plan *plan, const char *name, enum tune_role role,
                       struct settings treatment, size_t baseline)
{
    const size_t index =
        plan_add(plan, &experiment_program, json_pack("{ss}", "candidate", name), baseline);
    case_assign(&plan->cases[index], tune_role_name(role), baseline != NO_CASE, &treatment);
    treatment_free(&treatment);
    return index;
}

void race_add_cases(struct plan *plan, const json_t *chosen, const json_t *thread_counts)
{
    add_case(plan, "plain", TUNE_FIRST, plain_treatment(), NO_CASE);
    add_case(plan, "plain", TUNE_PLAIN, plain_treatment(), NO_CASE);
    for (const struct candidate *candidate = candidates; candidate->name; candidate++) {
        if (chosen && !array_holds(chosen, candidate->name))
            continue;
        struct settings treatment = candidate_treatment(candidate, plan->program[0]);
        if (candidate->malloc_library && !probe_preload(plan, candidate->malloc_library))
            treatment.missing = candidate->malloc_library;
        add_case(plan, candidate->name, TUNE_CANDIDATE, treatment, PLAIN);
    }
    for (size_t i = 0; i < json_array_size(thread_counts); i++) {
        const size_t threads = (size_t)json_integer_value(json_array_get(thread_counts, i));
        char *name = text_format(THREADS_CANDIDATE "%zu", threads);
        add_case(plan, name, TUNE_CANDIDATE, threads_treatment(threads, plan->program[0]), PLAIN);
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
        if (!plan_case_settings(plan, i).missing)
            count++;
    return count;
}

size_t race_most_runs(const struct plan *plan)
{
    size_t runs = 1 + 2 * CONFIRMING_ROUNDS_MOST;
    for (size_t round = 0; round < plan->settings.most_rounds; round++)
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
    const struct plan_case leading = plan->cases[winner];
    schedule.first = add_case(plan, "plain", TUNE_PLAIN_AGAIN, plain_treatment(), NO_CASE);
    struct settings treatment = settings_none();
    settings_read(&treatment, leading.extra);
    const size_t again =
        plan_add(plan, leading.experiment, json_copy(leading.axes), schedule.first);
    case_assign(&plan->cases[again], tune_role_name(TUNE_CONFIRM), true, &treatment);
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
    if (isnan(plan->settings.timeout))
        plan->settings.candidate_timeout = 10 + 10 * plan_median(plan, FIRST_RUN, "seconds").middle;

    struct schedule race = schedule;
    race.first = PLAIN;
    race.most_rounds = plan->settings.most_rounds;
    race.choose = choose_leaders;
    return schedule_run(plan, &race, error) && confirm(plan, schedule, error);
}
