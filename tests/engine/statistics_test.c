/* The statistics against known values, and the real scheduler against simulated noise. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "base/record.h"
#include "engine/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum noise { NORMAL, SKEWED, DRIFTING, BIMODAL, NOISES };
static const char *const noise_names[] = {"normal", "skewed", "drifting", "bimodal"};

static struct {
    uint64_t seed;
    enum noise noise;
    double difference, drift;
} model;

static double normal(void)
{
    return sqrt(-2 * log(1 - random_unit(&model.seed))) * cos(2 * M_PI * random_unit(&model.seed));
}

static double noisy(void)
{
    double value = exp(0.1 * normal());
    if (model.noise == SKEWED)
        value = 1 + exp(normal() - 2);
    if (model.noise == DRIFTING)
        value *= exp(model.drift += 0.02 + 0.03 * normal());
    return model.noise == BIMODAL && random_below(&model.seed, 3) == 0 ? 2.5 * value : value;
}

static json_t *simulate(const struct plan *plan, size_t index, struct error *error)
{
    (void)plan;
    (void)error;
    return json_pack("{sf}", "ms", noisy() * (index ? model.difference : 1));
}

static bool anything_goes(const struct trial *trial, double *bytes, struct error *error)
{
    (void)trial;
    (void)error;
    *bytes = 0;
    return true;
}

static const struct metric metrics[] = {{"ms", METRIC_NUMBER}, {NULL, METRIC_NUMBER}};
static const struct experiment simulated = {.axes = (const struct option_spec *const[]){NULL},
                                            .name = "simulated",
                                            .metrics = metrics,
                                            .check = anything_goes};

static struct plan *run_plan(size_t cases, size_t most_rounds)
{
    json_t *settings = json_pack("{si sb sI}", "margin", 5, "sequential", 1, "seed",
                                 (json_int_t)(random_next(&model.seed) >> 33));
    struct plan *plan = plan_new(&simulated, json_object(), settings);
    for (size_t i = 0; i < cases; i++)
        plan_add(plan, &simulated, json_object(), i ? 0 : NO_CASE);
    struct error error;
    model.drift = 0;
    schedule_run(
        plan,
        &(struct schedule){
            .rounds = 6, .most_rounds = most_rounds, .time_limit = INFINITY, .run_trial = simulate},
        &error);
    return plan;
}

static void verdict_rates(size_t runs, size_t most_rounds, double rates[4])
{
    for (size_t run = 0; run < runs; run++) {
        struct plan *plan = run_plan(2, most_rounds);
        rates[plan_verdict(plan, 1, 0)] += 1 / (double)runs;
        plan_free(plan);
    }
}

static void test_error_rates(void)
{
    for (model.noise = NORMAL; model.noise < NOISES; model.noise++) {
        double rates[4] = {0};
        model.difference = 1;
        verdict_rates(3000, 40, rates);
        const double wrong = rates[VERDICT_FASTER] + rates[VERDICT_SLOWER];
        tap_check(wrong <= 0.05, "identical cases under %s noise differ in %.1f%% of runs",
                  noise_names[model.noise], 100 * wrong);
    }
    double rates[4] = {0};
    model.noise = NORMAL;
    model.difference = 1.2;
    verdict_rates(2000, 30, rates);
    tap_check(rates[VERDICT_SLOWER] >= 0.9,
              "20%% under 10%% noise is found within 30 rounds in %.1f%% of runs",
              100 * rates[VERDICT_SLOWER]);
    model.difference = 5;
    struct plan *plan = run_plan(3, 100);
    tap_check(plan->cases[0].trials == 6 && plan->cases[2].trials == 6,
              "settled comparisons get no further trials");
    plan_free(plan);
}

/* The chance that a fair coin ever leaves the sequential interval, by brute force on its ranks. */
static void test_sequential_coverage(void)
{
    static double alive[TRIALS_MOST + 2] = {1};
    static double values[TRIALS_MOST];
    double missed = 0;
    for (size_t n = 1; n <= TRIALS_MOST; n++) {
        values[n - 1] = (double)n;
        const struct interval interval = median_interval(values, n, true);
        for (size_t below = n + 1; below-- > 0;) {
            alive[below] = (alive[below] + (below ? alive[below - 1] : 0)) / 2;
            if ((double)below < interval.low || (double)below >= interval.high) {
                missed += alive[below];
                alive[below] = 0;
            }
        }
    }
    tap_check(missed > 0.04 && missed < 0.05,
              "looking after every trial up to the limit misses in %.2f%% of runs", 100 * missed);
}

static void test_known_values(void)
{
    double values[100];
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = (double)i + 1;
    tap_check(isnan(median_interval(values, 5, false).low), "five values give no interval");
    struct interval got = median_interval(values, 9, false);
    tap_check(got.middle == 5 && got.low == 2 && got.high == 8, "nine values: the 2nd to the 8th");
    got = median_interval(values, 100, false);
    tap_check(got.middle == 50.5 && got.low == 40 && got.high == 61,
              "a hundred: the 40th to the 61st");
    tap_check(!is_bimodal(values, 100), "an even spread is not bimodal");
    tap_check(is_bimodal((double[]){3, 3.1, 2.9, 3.05, 9, 9.4, 3.2, 8.8}, 8), "two groups are");
    tap_check(!is_bimodal((double[]){3, 3.1, 2.9, 3.05, 9, 3.3, 3.2, 2.8}, 8), "one stray is not");
    tap_check(verdict_of((struct interval){1.02, 1.01, 1.04}, 0.05) == VERDICT_SAME &&
                  verdict_of((struct interval){1.02, 1.01, 1.06}, 0.05) == VERDICT_FASTER &&
                  verdict_of((struct interval){1, 0.9, 1.04}, 0.05) == VERDICT_UNCLEAR &&
                  verdict_of((struct interval){2, NAN, NAN}, 0.05) == VERDICT_UNCLEAR,
              "verdicts follow the interval");
    tap_check(fabs(slope((double[]){0, 1, 2}, (double[]){1, 3, 5}, 3) - 2) < 1e-12, "a slope");
}

static void test_unpaired_coverage(void)
{
    size_t trial_misses = 0;
    size_t run_misses = 0;
    model.noise = NORMAL;
    for (size_t run = 0; run < 4000; run++) {
        double values[16];
        for (size_t i = 0; i < LENGTH(values); i++)
            values[i] = noisy();
        const struct interval runs = ratio_of_runs(values, 3, values + 3, 2);
        const struct interval trials = ratio_of_trials(values, 6, values + 6, 10);
        run_misses += !(runs.low <= 1 && runs.high >= 1);
        trial_misses += !(trials.low <= 1 && trials.high >= 1);
    }
    tap_check(trial_misses <= 200 && run_misses <= 200,
              "unpaired intervals miss %zu and %zu times in 4000", trial_misses, run_misses);
}

static void test_ratio_against_listing(void)
{
    enum { MOST = 40, TRIES = 300 };
    uint64_t seed = 5;
    size_t agreed = 0;
    for (size_t attempt = 0; attempt < TRIES; attempt++) {
        double values[2][MOST];
        size_t counts[2];
        for (size_t side = 0; side < 2; side++) {
            counts[side] = 6 + random_below(&seed, MOST - 5);
            for (size_t i = 0; i < counts[side]; i++)
                values[side][i] = 1 + (double)random_below(&seed, attempt % 2 ? 4 : 1000000);
        }
        const size_t count = counts[0] * counts[1];
        double listed[MOST * MOST];
        for (size_t i = 0; i < count; i++)
            listed[i] = values[0][i / counts[1]] / values[1][i % counts[1]];
        median(listed, count);
        const size_t rank =
            (size_t)((double)count / 2 -
                     1.96 * sqrt((double)(count * (counts[0] + counts[1] + 1)) / 12));
        const struct interval found = ratio_of_trials(values[0], counts[0], values[1], counts[1]);
        agreed += found.low == fmin(found.middle, listed[rank - 1]) &&
                  found.high == fmax(found.middle, listed[count - rank]);
    }
    tap_check(agreed == TRIES,
              "an unpaired interval is that of all quotients, listed, in %zu of %d tries", agreed,
              TRIES);
}

static void test_saving_many_rounds(void)
{
    char path[] = "/tmp/gemmfault-rounds-XXXXXX";
    close(mkstemp(path));
    struct error error = {0};
    struct plan *plan = plan_new(&simulated, json_pack("{s{}}", "machine"), json_object());
    plan_add(plan, &simulated, json_object(), NO_CASE);
    struct saved *saved = saved_create(path, plan, true, &error);
    schedule_run(plan,
                 &(struct schedule){
                     .rounds = 2 * (size_t)TRIALS_MOST, .run_trial = simulate, .saved = saved},
                 &error);
    saved_close(saved, &error);
    struct plan *again =
        saved_read(path, (const struct experiment *const[]){&simulated, NULL}, &error);
    tap_check(again && again->cases[0].trials == TRIALS_MOST,
              "a schedule stops at the rounds that a file can hold %s", error.message);
    plan_free(again);
    plan_free(plan);
    unlink(path);
}

int main(void)
{
    test_saving_many_rounds();
    test_ratio_against_listing();
    test_known_values();
    test_sequential_coverage();
    test_error_rates();
    test_unpaired_coverage();
    return tap_done();
}
