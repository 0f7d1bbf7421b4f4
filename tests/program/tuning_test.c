/* The course and the conclusion of a tuning, on a simulated program. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/record.h"
#include "child/environment.h"
#include "program/run/run.h"
#include "program/tune/candidate.h"
#include "program/tune/race.h"
#include "program/tune/tuning.h"

#include <string.h>

struct effect {
    const char *candidate;
    double speedup, peak_mib;
};

static struct {
    uint64_t seed;
    double noise;
    const struct effect *effects; /* Every other candidate cuts the faults, and gains nothing. */
    size_t runs;
} model = {.seed = 16};

static json_t *simulate(const struct plan *plan, size_t index, struct error *error)
{
    (void)error;
    const char *name = record_text(plan->cases[index].axes, "candidate");
    struct effect effect = {name, 1, 100};
    for (const struct effect *each = model.effects; each && each->candidate; each++)
        if (strcmp(each->candidate, name) == 0)
            effect = *each;
    model.runs++;
    const double seconds =
        exp(model.noise * (random_unit(&model.seed) - random_unit(&model.seed))) / effect.speedup;
    json_t *sample =
        json_pack("{sf si sf}", "seconds", seconds, "faults",
                  strcmp(name, "plain") == 0 ? 200000 : 9000, "peak_rss_mib", effect.peak_mib);
    if (index == 0)
        record_give(sample, "traced",
                    json_pack("{sf sf}", "cost_seconds", 0.5, "refault_seconds", 0.5));
    return sample;
}

static const char *thp = "madvise";

static struct plan *tuned(size_t runs, json_t *named)
{
    static char name[] = "program";
    static char *const program[] = {name, NULL};
    json_t *settings = json_pack("{si sb si sI sI so*}", "margin", 5, "sequential", 1,
                                 "most_rounds", 1, "runs", (json_int_t)runs, "seed",
                                 (json_int_t)(random_next(&model.seed) >> 33), "candidates", named);
    struct plan *plan = plan_new(
        &experiment_program,
        json_pack("{s{ss ss}}", "machine", "libc", "glibc 2.36", "thp_enabled", thp), settings);
    plan->program = program;
    model.runs = 0;
    race_prepare(plan);
    race_conduct(plan, (struct schedule){.time_limit = INFINITY, .run_trial = simulate},
                 &(struct error){0});
    return plan;
}

static void test_false_winners(size_t runs)
{
    enum { TUNINGS = 1000 };
    model.noise = 0.25;
    model.effects = NULL;
    size_t wrong = 0;
    size_t most_runs = 0;
    for (size_t i = 0; i < TUNINGS; i++) {
        struct plan *plan = tuned(runs, NULL);
        struct tuning tuning = tuning_of(plan);
        if (tuning.outcome == TUNING_BEST)
            wrong++;
        most_runs = model.runs > most_runs ? model.runs : most_runs;
        tuning_free(&tuning);
        plan_free(plan);
    }
    tap_check(wrong * 20 <= TUNINGS && most_runs <= runs && most_runs > 12,
              "with no gain and --runs %zu, %zu in %d tunings name a best, in at most %zu runs",
              runs, wrong, TUNINGS, most_runs);
}

static void test_peers_as_good_as_fix(size_t runs)
{
    enum { TUNINGS = 300 };
    model.noise = 0.25;
    model.effects =
        (struct effect[]){{"fix", 2, 100}, {"glibc-keep", 2, 100}, {"numpy-no-huge", 2, 100}, {0}};
    size_t peers = 0;
    size_t fixes = 0;
    for (size_t i = 0; i < TUNINGS; i++) {
        struct plan *plan = tuned(runs, value_of_spaced("fix glibc-keep numpy-no-huge"));
        struct tuning tuning = tuning_of(plan);
        if (tuning.outcome == TUNING_BEST)
            ++*(strcmp(tuning.leader.name, "fix") == 0 ? &fixes : &peers);
        tuning_free(&tuning);
        plan_free(plan);
    }
    model.effects = NULL;
    tap_check(peers * 20 <= TUNINGS && fixes * 4 > (size_t)TUNINGS * 3,
              "with peers as fast as fix and --runs %zu, %zu in %d tunings name one, and %zu fix",
              runs, peers, TUNINGS, fixes);
}

static void expect(const char *what, const struct effect *effects, const char *best, bool greedy)
{
    model.noise = 0.001;
    model.effects = effects;
    struct plan *plan = tuned(0, value_of_spaced("fix glibc-keep glibc-keep-huge numpy-no-huge"));
    struct tuning tuning = tuning_of(plan);
    tap_check(tuning.outcome == TUNING_BEST && strcmp(tuning.leader.name, best) == 0 &&
                  tuning.multiplies_memory == greedy && tuning.runner_up_count > 0,
              "%s: %s", what, tuning.leader.name);
    tuning_free(&tuning);
    plan_free(plan);
}

static bool is_offered(const char *mode, const char *name)
{
    thp = mode;
    struct plan *plan = tuned(1, NULL);
    plan->settings.exhaustive = true;
    const struct candidate *chosen[CANDIDATES_MOST];
    bool offered = false;
    for (size_t i = selection_of(plan, chosen); i--;)
        offered |= strcmp(chosen[i]->name, name) == 0;
    plan_free(plan);
    return offered;
}

int main(int count, char **words)
{
    /* A tuning starts this program again, to see which allocators are installed. */
    if (count > 1)
        return !preload_is_loaded(words[2]);
    test_false_winners(RUNS_DEFAULT);
    test_false_winners(100);
    test_peers_as_good_as_fix(RUNS_DEFAULT);
    test_peers_as_good_as_fix(100);
    expect("the fastest wins", (struct effect[]){{"fix", 1.5, 100}, {"glibc-keep", 2, 120}, {0}},
           "glibc-keep", false);
    expect("within the margin, the one with less memory",
           (struct effect[]){{"glibc-keep", 2.04, 140}, {"glibc-keep-huge", 2, 100}, {0}},
           "glibc-keep-huge", false);
    expect("but none that has not beaten fix",
           (struct effect[]){{"fix", 2.04, 140}, {"glibc-keep", 2, 100}, {0}}, "fix", false);
    expect("one that multiplies memory is marked",
           (struct effect[]){{"fix", 1.5, 100}, {"glibc-keep", 2, 400}, {0}}, "glibc-keep", true);
    tap_check(is_offered("madvise", "glibc-huge") && !is_offered("always", "glibc-huge") &&
                  !is_offered("never", "fix-huge") && is_offered("never", "glibc-keep"),
              "what can do nothing on the system is not offered");
    return tap_done();
}
