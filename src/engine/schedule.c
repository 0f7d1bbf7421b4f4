#include "engine/schedule.h"

#include "base/bare/clock.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "engine/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void want_if_open(const struct plan *plan, size_t index, size_t baseline, bool *wanted)
{
    if (index < plan->count && baseline < plan->count && plan->cases[index].status == STATUS_OK &&
        plan->cases[baseline].status == STATUS_OK &&
        plan_verdict(plan, index, baseline) == VERDICT_UNCLEAR)
        wanted[index] = wanted[baseline] = true;
}

void choose_open(const struct plan *plan, size_t first, bool *wanted)
{
    for (size_t i = first; i < plan->count; i++)
        want_if_open(plan, i, plan->cases[i].baseline, wanted);
}

void choose_all(const struct plan *plan, size_t first, bool *wanted)
{
    for (size_t i = first; i < plan->count; i++)
        wanted[i] = true;
}

bool schedule_was_cut_short(const struct plan *plan)
{
    if (!plan->settings.sequential || !(plan->elapsed_seconds < plan->settings.time_limit))
        return false;
    bool *wanted = heap_array(plan->count, sizeof *wanted);
    choose_open(plan, 0, wanted);
    bool any = false;
    for (size_t i = 0; i < plan->count; i++) {
        if (case_next_round(&plan->cases[i]) >= TRIALS_MOST) {
            any = false;
            break;
        }
        any |= wanted[i];
    }
    free(wanted);
    return any;
}

static size_t end_of(const struct plan *plan, const struct schedule *schedule)
{
    return schedule->end && schedule->end < plan->count ? schedule->end : plan->count;
}

/* The trials that it is to get whatever the time. */
static size_t owed_to(const struct plan *plan, const struct schedule *schedule, size_t index)
{
    if (index < schedule->first || index >= end_of(plan, schedule) ||
        plan->cases[index].status != STATUS_OK)
        return 0;
    const struct plan_case *item = &plan->cases[index];
    return item->trials < schedule->rounds ? schedule->rounds - item->trials
                                           : item->setback != NULL;
}

static size_t owed_to_all(const struct plan *plan, const struct schedule *schedule)
{
    size_t owed = 0;
    for (size_t i = schedule->first; i < plan->count; i++)
        owed += owed_to(plan, schedule, i);
    return owed;
}

/* Only trials of one round are paired, so a case that has to catch up does not do so alone. */
static void choose_owed(const struct plan *plan, const struct schedule *schedule, bool *wanted)
{
    for (size_t i = schedule->first; i < plan->count; i++) {
        const size_t baseline = plan->cases[i].baseline;
        wanted[i] |= owed_to(plan, schedule, i) > 0;
        if (baseline != NO_CASE && plan->cases[i].status == STATUS_OK &&
            (owed_to(plan, schedule, i) || owed_to(plan, schedule, baseline)))
            wanted[i] = wanted[baseline] = true;
    }
}

/* Fills `order` with the cases that still lack this round, shuffled. Returns how many. */
static size_t line_up(const struct plan *plan, const struct schedule *schedule, size_t round,
                      bool further, size_t *order)
{
    bool *wanted = heap_array(plan->count, sizeof *wanted);
    if (!further)
        choose_owed(plan, schedule, wanted);
    else if (round < schedule->most_rounds && end_of(plan, schedule) == plan->count)
        (schedule->choose ? schedule->choose : choose_open)(plan, schedule->first, wanted);
    uint64_t seed = plan->settings.seed;
    seed = random_next(&seed) + schedule->first * TRIALS_MOST + round;
    seed = random_next(&seed);
    size_t count = 0;
    bool ends_with_first = false;
    for (size_t i = schedule->first; i < end_of(plan, schedule); i++) {
        const struct plan_case *item = &plan->cases[i];
        if (!wanted[i] || item->status != STATUS_OK || case_next_round(item) > round)
            continue;
        if (i == schedule->first && schedule->first_goes_last) {
            ends_with_first = true;
            continue;
        }
        const size_t place = random_below(&seed, count + 1);
        order[count++] = order[place];
        order[place] = i;
    }
    if (ends_with_first)
        order[count++] = schedule->first;
    free(wanted);
    return count;
}

static bool may_start(struct plan *plan, const struct schedule *schedule, size_t index)
{
    return !interrupt_received() && (!schedule->may_start || schedule->may_start(plan, index));
}

/* A trial that was stopped half way is run again. False if it has neither sample nor failure. */
static bool attempt(struct plan *plan, const struct schedule *schedule, size_t index,
                    json_t **sample, struct error *error)
{
    enum { ATTEMPTS_MOST = 10 };
    for (int attempts = 0; attempts < ATTEMPTS_MOST; attempts++) {
        const unsigned pauses = supervisor_pauses();
        *sample =
            (schedule->run_trial ? schedule->run_trial : process_run_trial)(plan, index, error);
        if (supervisor_pauses() == pauses)
            return *sample || !interrupt_received();
        json_decref(*sample);
        *sample = NULL;
        plan->spoilt_trials++;
        if (!may_start(plan, schedule, index))
            return false;
    }
    error_set(error, STATUS_FAILED, "the trial was stopped and continued in each of %d attempts",
              ATTEMPTS_MOST);
    return true;
}

static bool run_one(struct plan *plan, const struct schedule *schedule, size_t index, size_t round,
                    struct error *error)
{
    struct plan_case *item = &plan->cases[index];
    const int64_t start = clock_ns();
    const double paused = supervisor_paused_seconds();
    double memory;
    json_t *sample = NULL;
    struct error refusal;
    if (!item->trials && !plan_check(plan, index, &memory))
        error_set(&refusal, item->status, "%s", item->reason);
    else if (!attempt(plan, schedule, index, &sample, &refusal))
        return true;
    if (sample && case_has_identity(item, sample, &refusal))
        plan_record(plan, index, round, sample);
    else
        plan_stop(plan, index, &refusal);
    plan->elapsed_seconds += seconds_since(start) - (supervisor_paused_seconds() - paused);
    const bool kept =
        !schedule->saved || saved_append(schedule->saved, plan, index, round, sample, error);
    json_decref(sample);
    return kept;
}

/* Returns whether it has said so. */
static bool forecast(const struct plan *plan, const struct schedule *schedule, double seconds_left)
{
    const double total = plan->elapsed_seconds + seconds_left;
    if (!schedule->announce || !(total > 1.2 * schedule->time_limit))
        return false;
    char *text =
        text_format("the first %zu trials of each case always run, and will take about %.0f s, "
                    "which passes the time limit of %g s; fewer cases or --trials would be quicker",
                    schedule->rounds, ceil(total), schedule->time_limit);
    schedule->announce(text);
    free(text);
    return true;
}

bool schedule_run(struct plan *plan, const struct schedule *schedule, struct error *error)
{
    size_t resumed = 0;
    for (size_t i = schedule->first; i < end_of(plan, schedule); i++)
        if (case_next_round(&plan->cases[i]) > resumed + 1)
            resumed = case_next_round(&plan->cases[i]) - 1;

    const double elapsed_before = plan->elapsed_seconds;
    size_t *order = heap_array(plan->count, sizeof *order);
    size_t ran = 0;
    bool going = true;
    bool kept = true;
    bool foretold = !schedule->forecasts;
    for (size_t round = resumed; going && round < TRIALS_MOST; round++) {
        const size_t owed = owed_to_all(plan, schedule);
        const bool further = !owed;
        const size_t count = line_up(plan, schedule, round, further, order);
        going = count || round == resumed;
        for (size_t i = 0; going && i < count; i++) {
            const double limit_left = schedule->time_limit - plan->elapsed_seconds;
            if ((further && limit_left <= 0) || !may_start(plan, schedule, order[i])) {
                going = false;
                break;
            }
            const double each =
                ran ? (plan->elapsed_seconds - elapsed_before) / (double)ran : (double)NAN;
            const double left = further ? limit_left : each * (double)(owed > i ? owed - i : 1);
            /* The first trials can be slow, as files are read for the first time. */
            if (!foretold && !further &&
                (ran >= 3 || each * (double)ran > schedule->time_limit / 10))
                foretold = forecast(plan, schedule, left);
            if (schedule->progress)
                schedule->progress(round, i, count, left);
            kept = run_one(plan, schedule, order[i], round, error);
            const struct plan_case *item = &plan->cases[order[i]];
            going = kept &&
                    (!schedule->stops_at_failure || item->status == STATUS_OK || item->optional);
            ran++;
        }
    }
    free(order);
    return kept;
}
