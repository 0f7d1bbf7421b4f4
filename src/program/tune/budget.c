#include "program/tune/race.h"

#include "program/tune/standing.h"

size_t race_runs_made(const struct plan *plan)
{
    size_t runs = plan->spoilt_trials;
    for (const struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++)
        runs += item->trials + (item->status == STATUS_FAILED || (item->setback && item->trials));
    return runs;
}

/* --prepare, --check, and starting and ending the processes. */
static double seconds_around_a_run(const struct plan *plan)
{
    double running = 0;
    for (size_t i = 0; i < plan->count; i++) {
        /* Nothing tells how much of a failed run's time was the program's. */
        if (plan->cases[i].status == STATUS_FAILED && !plan->settings.prepare &&
            !plan->settings.check)
            return 0;
        running += fmax(0, plan_median(plan, i, "seconds").middle * (double)plan->cases[i].trials);
    }
    return fmax(0, (plan->elapsed_seconds - running) / (double)race_runs_made(plan));
}

double race_run_seconds(const struct plan *plan, size_t index)
{
    const size_t like[] = {index, tune_role_find(plan, TUNE_PLAIN),
                           tune_role_find(plan, TUNE_FIRST)};
    double seconds = NAN;
    for (size_t i = 0; isnan(seconds) && i < sizeof like / sizeof *like; i++)
        seconds = plan_median(plan, like[i], "seconds").middle;
    return seconds + seconds_around_a_run(plan);
}

static double seconds_left(const struct plan *plan)
{
    return isnan(plan->settings.time_limit) ? (double)INFINITY
                                            : plan->settings.time_limit - plan->elapsed_seconds;
}

static double runs_allowed(const struct plan *plan)
{
    return plan->settings.runs ? (double)plan->settings.runs - (double)race_runs_made(plan)
                               : (double)INFINITY;
}

size_t race_runs_left(const struct plan *plan)
{
    const double runs =
        fmin(runs_allowed(plan), seconds_left(plan) / race_run_seconds(plan, NO_CASE));
    return (size_t)fmax(0, fmin(runs, INT32_MAX));
}

bool race_admit(struct plan *plan, size_t index)
{
    const size_t first = tune_role_find(plan, TUNE_FIRST);
    if (index == first || plan_case_settings(plan, index).missing)
        return index != first || runs_allowed(plan) >= 1;
    const double expected = race_run_seconds(plan, index);
    const double usual = isnan(plan->settings.timeout)
                             ? 10 + 10 * plan_median(plan, first, "seconds").middle
                             : (double)INFINITY;
    /* A candidate that is far slower than expected is no loss when the time is up. */
    const double at_the_limit = plan->cases[index].optional
                                    ? fmax(seconds_left(plan), 1.5 * expected + 0.1)
                                    : (double)INFINITY;
    plan->settings.candidate_timeout =
        isinf(fmin(usual, at_the_limit)) ? (double)NAN : fmin(usual, at_the_limit);
    /* A candidate leaves room for the plain run that has to come last. */
    const bool followed = plan->cases[index].optional;
    return runs_allowed(plan) >= 1 + followed &&
           expected + (followed ? race_run_seconds(plan, NO_CASE) : 0) <= seconds_left(plan);
}
