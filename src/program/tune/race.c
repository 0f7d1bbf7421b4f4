#include "program/tune/race.h"

#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "program/run/outputs.h"
#include "program/run/run.h"
#include "program/tune/candidate.h"
#include "program/tune/standing.h"
#include "sys/bare/region.h"

#include <stdlib.h>

enum { FIRST_RUN, PLAIN, FIRST_CANDIDATE };
/* A sequential interval forgives no slow run before the twelfth round. */
enum { CONFIRMING_ROUNDS = 8, ROUNDS_THAT_FORGIVE = 12, FINALISTS = 4 };

static json_t *(*run_program)(const struct plan *plan, size_t index, struct error *error);
/* The program's files may be a candidate's, or half written since one ran. */
static bool left_by_candidate;

static json_t *run_and_note(const struct plan *plan, size_t index, struct error *error)
{
    json_t *sample = run_program(plan, index, error);
    left_by_candidate = plan->cases[index].optional || (left_by_candidate && !sample);
    return sample;
}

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

void race_prepare(struct plan *plan)
{
    add_case(plan, "plain", TUNE_FIRST, plain_treatment(), NO_CASE);
    add_case(plan, "plain", TUNE_PLAIN, plain_treatment(), NO_CASE);
}

bool race_is_sound(const struct plan *plan)
{
    const size_t again = tune_role_find(plan, TUNE_PLAIN_AGAIN);
    const size_t rival = tune_role_find(plan, TUNE_FIX_AGAIN);
    return plan->experiment == &experiment_program &&
           (rival == NO_CASE || (again != NO_CASE && rival == again + 2)) &&
           tune_role_find(plan, TUNE_FIRST) == FIRST_RUN &&
           tune_role_find(plan, TUNE_PLAIN) == PLAIN &&
           tune_role_find(plan, TUNE_CONFIRM) == (again == NO_CASE ? NO_CASE : again + 1);
}

static bool is_entered(const struct plan *plan, const char *name)
{
    for (size_t i = FIRST_CANDIDATE; i < plan->count; i++)
        if (record_is(plan->cases[i].axes, "candidate", name))
            return true;
    return false;
}

/* Confirming the leader comes before further candidates, if there is room for it at all. */
static size_t room_for_candidates(const struct plan *plan)
{
    const size_t left = race_runs_left(plan);
    const size_t confirming = 2 * (size_t)TRIALS_FOR_INTERVAL;
    const size_t plain = left ? 1 : 0;
    if (left - plain <= confirming)
        return left - plain;
    return left - plain - confirming;
}

static void add_candidates(struct plan *plan)
{
    const struct candidate *chosen[CANDIDATES_MOST];
    const size_t count = selection_of(plan, chosen);
    size_t room = room_for_candidates(plan);
    for (size_t i = 0; i < count; i++) {
        if (is_entered(plan, chosen[i]->name))
            continue;
        if (!plan->settings.candidates && !plan->settings.exhaustive && room-- == 0)
            break;
        struct settings treatment = candidate_treatment(chosen[i], plan->program[0]);
        treatment.missing = candidate_lacks(chosen[i]);
        add_case(plan, chosen[i]->name, TUNE_CANDIDATE, treatment, PLAIN);
    }
    for (size_t i = 0; i < json_array_size(plan->settings.threads); i++) {
        const size_t threads =
            (size_t)json_integer_value(json_array_get(plan->settings.threads, i));
        char *name = text_format(THREADS_CANDIDATE "%zu", threads);
        if (!is_entered(plan, name))
            add_case(plan, name, TUNE_CANDIDATE, threads_treatment(threads, plan->program[0]),
                     PLAIN);
        free(name);
    }
}

/* All run twice; then the better half does; then a few finalists. */
static size_t places_in_round(size_t round, size_t entrants)
{
    const size_t places = round < 2                               ? entrants
                          : round < 4 && entrants / 2 > FINALISTS ? entrants / 2
                                                                  : FINALISTS;
    return smaller(places, entrants);
}

static size_t entrants_of(const struct plan *plan)
{
    size_t count = 0;
    for (size_t i = FIRST_CANDIDATE; i < plan->count; i++)
        if (tune_role_is(&plan->cases[i], TUNE_CANDIDATE) && !plan_case_settings(plan, i).missing)
            count++;
    return count;
}

static size_t most_runs_for(const struct plan *plan, size_t entrants)
{
    size_t runs = entrants ? 1 + smaller(3, 1 + entrants) * CONFIRMING_ROUNDS_MOST : 1;
    for (size_t round = 0; entrants && round < plan->settings.most_rounds; round++)
        runs += 1 + places_in_round(round, entrants);
    runs = plan->settings.runs ? smaller(runs, plan->settings.runs) : runs;
    return runs - smaller(runs, race_runs_made(plan));
}

size_t race_most_runs(const struct plan *plan)
{
    size_t entrants =
        plan->settings.candidates ? json_array_size(plan->settings.candidates) : SCREENED_MOST;
    while (plan->settings.exhaustive && !plan->settings.candidates && candidate_name(entrants))
        entrants++;
    return most_runs_for(plan, entrants + json_array_size(plan->settings.threads));
}

static void announce_the_rest(const struct plan *plan, const struct schedule *schedule)
{
    const size_t most = most_runs_for(plan, entrants_of(plan));
    /* Faster candidates leave time for more runs than plain ones would. */
    const size_t runs = smaller(most, race_runs_left(plan));
    if (!schedule->announce || !runs)
        return;
    const double seconds = (double)runs * race_run_seconds(plan, PLAIN);
    char *text = text_format("%zu candidate%s to try; the rest takes %s %zu run%s, about %.*f %s",
                             entrants_of(plan), entrants_of(plan) == 1 ? "" : "s",
                             runs == most ? "at most" : "perhaps", runs, runs == 1 ? "" : "s",
                             seconds < 10 ? 1 : 0, seconds < 120 ? seconds : seconds / 60,
                             seconds < 120 ? "s" : "minutes");
    schedule->announce(text);
    free(text);
}

/* The fastest candidate among those with that many trials that is not yet wanted, or NO_CASE. */
static size_t fastest(const struct plan *plan, size_t trials, const bool *wanted, double *speedup)
{
    size_t best = NO_CASE;
    *speedup = 0;
    for (size_t i = FIRST_CANDIDATE; i < plan->count; i++) {
        const double own = plan_speedup(plan, i, PLAIN).middle;
        if (plan->cases[i].trials >= trials && !(wanted && wanted[i]) && own > *speedup &&
            standing_is_promising(plan, i)) {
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
        const size_t next = fastest(plan, round, wanted, &speedup);
        best = fmax(best, speedup);
        if (next == NO_CASE || speedup < best / 2)
            return;
        wanted[next] = wanted[PLAIN] = true;
    }
}

/* Unless it has had a run, and no setback since. */
static bool run_once(struct plan *plan, struct schedule schedule, size_t index, struct error *error)
{
    schedule.first = index;
    schedule.end = index + 1;
    schedule.rounds = 1;
    schedule.most_rounds = 0;
    schedule.progress = NULL;
    return schedule_run(plan, &schedule, error);
}

/* The time is spent either way, since a plain run has to come last. */
static bool admit_last(struct plan *plan, size_t index)
{
    return race_admit(plan, index) || left_by_candidate;
}

static bool screen(struct plan *plan, struct schedule schedule, struct error *error)
{
    for (size_t i = FIRST_CANDIDATE; i < plan->count && plan->cases[PLAIN].status == STATUS_OK;
         i++) {
        if (schedule.progress)
            schedule.progress(0, i - FIRST_CANDIDATE, plan->count - FIRST_CANDIDATE, NAN);
        if (!run_once(plan, schedule, i, error))
            return false;
    }
    schedule.may_start = admit_last;
    return race_runs_made(plan) == 1 || run_once(plan, schedule, PLAIN, error);
}

static bool race(struct plan *plan, struct schedule schedule, struct error *error)
{
    if (!screen(plan, schedule, error))
        return false;
    schedule.first = PLAIN;
    schedule.rounds = 0;
    schedule.most_rounds = plan->settings.most_rounds;
    schedule.choose = choose_leaders;
    return schedule.most_rounds < 2 || !plan->cases[PLAIN].trials ||
           plan->cases[PLAIN].status != STATUS_OK || schedule_run(plan, &schedule, error);
}

static void add_again(struct plan *plan, size_t index, enum tune_role role)
{
    const struct plan_case screened = plan->cases[index];
    struct settings treatment = settings_none();
    settings_read(&treatment, screened.extra);
    const size_t again = plan_add(plan, screened.experiment, json_copy(screened.axes),
                                  tune_role_find(plan, TUNE_PLAIN_AGAIN));
    case_assign(&plan->cases[again], tune_role_name(role), true, &treatment);
}

/* Where the limits allow only one to be confirmed, a narrow lead over fix is not worth that. */
static void add_fresh_cases(struct plan *plan, size_t leader)
{
    size_t rival = standing_rival(plan, leader);
    if (rival != NO_CASE && race_runs_left(plan) < 3 * (size_t)TRIALS_FOR_INTERVAL &&
        !standing_is_far_ahead(plan, leader, rival)) {
        leader = rival;
        rival = NO_CASE;
    }
    add_case(plan, "plain", TUNE_PLAIN_AGAIN, plain_treatment(), NO_CASE);
    add_again(plan, leader, TUNE_CONFIRM);
    if (rival != NO_CASE)
        add_again(plan, rival, TUNE_FIX_AGAIN);
}

static bool admit_while_sound(struct plan *plan, size_t index)
{
    if (!plan->cases[index].optional)
        return admit_last(plan, index);
    if (plan->cases[index].trials && outputs_failure(plan, index))
        return false;
    return !entrant_of(plan, index).needs_check && race_admit(plan, index);
}

/* They go on together, so that each round has all of them. */
static void choose_while_open(const struct plan *plan, size_t first, bool *wanted)
{
    choose_open(plan, first, wanted);
    const size_t rival = tune_role_find(plan, TUNE_FIX_AGAIN);
    if (rival != NO_CASE)
        want_if_open(plan, first + 1, rival, wanted);
    if (wanted[first + 1] || wanted[plan->count - 1])
        choose_all(plan, first, wanted);
}

static bool confirm(struct plan *plan, struct schedule schedule, struct error *error)
{
    if (tune_role_find(plan, TUNE_CONFIRM) == NO_CASE) {
        const size_t leader = standing_leader(plan);
        if (leader == NO_CASE || race_runs_left(plan) < 2 ||
            plan->cases[PLAIN].status != STATUS_OK || interrupt_received())
            return true;
        add_fresh_cases(plan, leader);
    }
    schedule.first = tune_role_find(plan, TUNE_PLAIN_AGAIN);
    size_t allowed = plan->settings.runs;
    for (size_t i = schedule.first; i < plan->count; i++)
        allowed += plan->cases[i].trials;
    const size_t rounds = plan->settings.runs ? (allowed - smaller(allowed, race_runs_made(plan))) /
                                                    (plan->count - schedule.first)
                                              : CONFIRMING_ROUNDS_MOST;
    schedule.rounds =
        smaller(rounds, plan->settings.most_rounds > 1 ? CONFIRMING_ROUNDS : TRIALS_FOR_INTERVAL);
    schedule.most_rounds =
        rounds < ROUNDS_THAT_FORGIVE ? 0 : smaller(rounds, CONFIRMING_ROUNDS_MOST);
    schedule.choose = choose_while_open;
    schedule.may_start = admit_while_sound;
    return schedule_run(plan, &schedule, error);
}

static bool run_course(struct plan *plan, struct schedule schedule, struct error *error)
{
    /* The first run also proves that the program works, and warms the file cache. */
    if (!run_once(plan, schedule, FIRST_RUN, error))
        return false;
    if (case_failure(&plan->cases[FIRST_RUN]) || interrupt_received())
        return true;
    const bool confirming = tune_role_find(plan, TUNE_PLAIN_AGAIN) != NO_CASE;
    if (!confirming)
        add_candidates(plan);
    announce_the_rest(plan, &schedule);
    for (size_t i = FIRST_CANDIDATE; confirming && i < plan->count; i++)
        if (tune_role_is(&plan->cases[i], TUNE_CANDIDATE) && plan->cases[i].setback &&
            !run_once(plan, schedule, i, error))
            return false;
    return plan->count == FIRST_CANDIDATE ||
           ((confirming || race(plan, schedule, error)) && confirm(plan, schedule, error));
}

/* For a course that an interrupt or a limit has cut short. It is no trial. */
static void end_with_plain_run(struct plan *plan, const struct schedule *schedule)
{
    const int interrupt = interrupt_set_aside();
    if (interrupt && schedule->announce)
        schedule->announce("running the program once more, so that its files are a plain run's; "
                           "a second interrupt ends that too");
    plan->settings.candidate_timeout = NAN;
    plan->spoilt_trials++;
    json_decref(run_and_note(plan, PLAIN, &(struct error){0}));
    interrupt_restore(interrupt);
}

static bool a_plain_run_failed(const struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (!plan->cases[i].optional && plan->cases[i].status != STATUS_OK)
            return true;
    return false;
}

bool race_conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    run_program = schedule.run_trial;
    left_by_candidate = false;
    schedule.run_trial = run_and_note;
    schedule.may_start = race_admit;
    schedule.first_goes_last = true;
    const bool kept = run_course(plan, schedule, error);
    if (left_by_candidate && !a_plain_run_failed(plan))
        end_with_plain_run(plan, &schedule);
    if (left_by_candidate && schedule.announce)
        schedule.announce("no plain run came last, so the program's files may be a candidate's, "
                          "or half written; run it again before you use them");
    return kept;
}
