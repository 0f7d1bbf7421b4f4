/* The rules and effects of a sweep, on a simulated machine with planted ones. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "base/record.h"
#include "engine/product.h"
#include "engine/schedule.h"
#include "lab/sweep/answer.h"

#include <stdlib.h>
#include <string.h>

static const struct option_spec *const axes[] = {
    &(const struct option_spec){.name = "k"}, &(const struct option_spec){.name = "beta"},
    &(const struct option_spec){.name = "huge"},
    &(const struct option_spec){.name = "prefault", .is_baseline = true}, NULL};

static bool always_fits(const struct trial *trial, double *memory_bytes, struct error *error)
{
    (void)trial;
    (void)error;
    *memory_bytes = 0;
    return true;
}

static const struct experiment simulated = {
    .name = "simulated",
    .axes = axes,
    .metrics = (const struct metric[]){{"ms", METRIC_NUMBER}, {NULL, METRIC_NUMBER}},
    .check = always_fits};

enum noise { NOISE_EVEN, NOISE_STALLS, NOISE_TWO_SPEEDS, NOISE_KINDS };
typedef double planted_gain(double k, bool adds, bool huge);

static struct {
    planted_gain *gain;
    enum noise noise;
    uint64_t seed;
} model = {.seed = 5};

static json_t *simulate(const struct plan *plan, size_t index, struct error *error)
{
    (void)error;
    const json_t *given = plan->cases[index].axes;
    const bool huge = record_is(given, "huge", "yes");
    double ms = huge ? 1 : 4;
    if (!record_is(given, "prefault", "none"))
        ms /= model.gain(record_real(given, "k"), record_real(given, "beta") != 0, huge);
    ms *= exp(0.15 * (random_unit(&model.seed) + random_unit(&model.seed) - 1));
    if (model.noise == NOISE_STALLS && random_below(&model.seed, 10) == 0)
        ms *= 1 + 3 * random_unit(&model.seed);
    if (model.noise == NOISE_TWO_SPEEDS && random_below(&model.seed, 2))
        ms *= 1.5;
    return json_pack("{sf}", "ms", ms);
}

#define WIDE "{\"k\": [8, 32, 128, 512, 2048], \"beta\": [0, 1], \"huge\": [\"no\", \"yes\"], "
#define NARROW "{\"beta\": [0, 1], \"huge\": [\"no\", \"yes\"], "
#define COMPARED "\"prefault\": [\"none\", \"parallel\"]}"

/* A new result of a sweep, which goes on for up to `most_rounds` as the command's would. */
static json_t *sweep(const char *lists_text, planted_gain *gain, size_t most_rounds)
{
    struct plan *plan = plan_new(&simulated, json_object(),
                                 json_pack("{si sb}", "margin", 5, "sequential", most_rounds > 0));
    json_t *lists = json_loads(lists_text, 0, NULL);
    struct error error;
    product_add_cases(plan, lists, "", NULL, NULL, &error);
    json_decref(lists);
    model.gain = gain;
    schedule_run(plan,
                 &(struct schedule){.rounds = TRIALS_FOR_INTERVAL,
                                    .most_rounds = most_rounds,
                                    .time_limit = INFINITY,
                                    .choose = rules_choose,
                                    .run_trial = simulate},
                 &error);
    struct answer answer = answer_of(plan);
    json_t *result = json_object();
    answer_write(&answer, result);
    answer_free(&answer);
    plan_free(plan);
    return result;
}

static bool is(const json_t *record, const char *key, const char *expected)
{
    json_t *value = json_loads(expected, JSON_DECODE_ANY, NULL);
    const bool equal = json_equal(json_object_get(record, key), value);
    json_decref(value);
    return equal;
}

/* In any order. */
static bool lists(const json_t *record, const char *key, const char *expected)
{
    const json_t *got = json_object_get(record, key);
    json_t *wanted = json_loads(expected, 0, NULL);
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(wanted); i++)
        for (size_t j = 0; j < json_array_size(got); j++)
            found += json_equal(json_array_get(wanted, i), json_array_get(got, j)) != 0;
    const bool same = got && found == json_array_size(wanted) && found == json_array_size(got);
    json_decref(wanted);
    return same;
}

static bool has_rule(const json_t *result, const char *faster, const char *slower)
{
    const json_t *rule = json_array_get(json_object_get(result, "rules"), 0);
    return lists(rule, "faster_where", faster) && lists(rule, "slower_where", slower);
}

#define GAIN(name, expression)                                                                     \
    static double name(double k, bool adds, bool huge)                                             \
    {                                                                                              \
        (void)k;                                                                                   \
        (void)adds;                                                                                \
        (void)huge;                                                                                \
        return expression;                                                                         \
    }
GAIN(nowhere, 1)
GAIN(everywhere, 2)
GAIN(on_one_axis, adds ? 2 : 1)
GAIN(on_two_axes, !huge && adds ? 3 : 1)
GAIN(in_a_range, k >= 32 && k <= 512 ? 2 : 1)
GAIN(both_ways, huge ? 0.5 : adds ? 3 : 1)
GAIN(in_two_places, !huge && adds ? 4 : k == 8 ? 2 : 1)

static void test_planted(void)
{
    static const struct {
        const char *name, *lists;
        planted_gain *gain;
        const char *faster, *slower;
    } planted[] = {
        {"everywhere", WIDE COMPARED, everywhere, "[{}]", "[]"},
        {"on one axis", WIDE COMPARED, on_one_axis, "[{\"beta\": [1]}]", "[]"},
        {"on two", WIDE COMPARED, on_two_axes, "[{\"beta\": [1], \"huge\": [\"no\"]}]", "[]"},
        {"in one row", NARROW COMPARED, on_two_axes, "[{\"beta\": [1], \"huge\": [\"no\"]}]", "[]"},
        {"in a range", WIDE COMPARED, in_a_range, "[{\"k\": [32, 128, 512]}]", "[]"},
        {"both ways", WIDE COMPARED, both_ways, "[{\"beta\": [1], \"huge\": [\"no\"]}]",
         "[{\"huge\": [\"yes\"]}]"},
        {"in two places", WIDE COMPARED, in_two_places,
         "[{\"beta\": [1], \"huge\": [\"no\"]}, {\"k\": [8]}]", "[]"},
    };
    enum { RUNS = 20 };
    for (size_t i = 0; i < LENGTH(planted); i++) {
        for (model.noise = NOISE_EVEN; model.noise <= NOISE_STALLS; model.noise++) {
            size_t right = 0;
            for (size_t run = 0; run < RUNS; run++) {
                json_t *result = sweep(planted[i].lists, planted[i].gain, model.noise ? 30 : 0);
                right += has_rule(result, planted[i].faster, planted[i].slower);
                json_decref(result);
            }
            tap_check(right >= RUNS - 2, "a rule %s comes back, %s: %zu of %d", planted[i].name,
                      model.noise ? "among stalls" : "from six trials", right, RUNS);
        }
    }
}

static void test_noise(void)
{
    enum { RUNS = 200 };
    for (model.noise = NOISE_EVEN; model.noise < NOISE_KINDS; model.noise++) {
        size_t claims = 0;
        size_t dependences = 0;
        for (size_t run = 0; run < RUNS; run++) {
            json_t *result =
                sweep(run % 2 ? WIDE COMPARED : NARROW COMPARED, nowhere, run % 4 < 2 ? 14 : 0);
            claims += !has_rule(result, "[]", "[]");
            dependences +=
                !is(json_array_get(json_object_get(result, "effects"), 0), "depends_on", "[]");
            json_decref(result);
        }
        tap_check(claims <= RUNS / 20 && dependences <= RUNS / 20,
                  "noise of kind %d gives a rule in %zu of %d sweeps, and a dependence in %zu",
                  model.noise, claims, RUNS, dependences);
    }
}

static void test_effects(void)
{
    model.noise = NOISE_EVEN;
    json_t *result = sweep(WIDE COMPARED, on_one_axis, 0);
    const json_t *first = json_array_get(json_object_get(result, "effects"), 0);
    const json_t *second = json_array_get(json_object_get(result, "effects"), 1);
    tap_check(is(first, "axis", "\"huge\"") && is(first, "value", "\"yes\"") &&
                  is(first, "baseline", "\"no\"") && is(first, "depends_on", "[]") &&
                  fabs(record_real(first, "speedup") / 4 - 1) < 0.05,
              "the largest effect is first, though it is not the compared axis");
    tap_check(fabs(record_real(second, "speedup") / sqrt(2) - 1) < 0.05 &&
                  is(second, "depends_on",
                     record_is(second, "axis", "beta") ? "[\"prefault\"]" : "[\"beta\"]") &&
                  record_real(second, "least") < 1.1 && record_real(second, "most") > 1.9,
              "an effect is the mean over the others, with what changes it");
    json_decref(result);
}

int main(void)
{
    test_planted();
    test_noise();
    test_effects();
    return tap_done();
}
