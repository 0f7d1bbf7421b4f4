#include "lab/sweep/answer.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"

#include <stdlib.h>

#define ERROR_RATE 0.05

/* Two cases that differ in one factor, and their speedups in the rounds that all such pairs had. */
struct pair {
    size_t index;
    struct paired_value *speedups;
    size_t count;
};

struct pairs {
    struct pair *items;
    size_t count, rounds;
};

/* A mean over other pairs in each round would pass their differences off as noise. */
static void keep_common_rounds(struct pairs *pairs)
{
    size_t *had = heap_array(TRIALS_MOST, sizeof *had);
    for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++)
        for (size_t i = 0; i < pair->count; i++)
            had[pair->speedups[i].round % TRIALS_MOST]++;
    pairs->rounds = TRIALS_MOST;
    for (struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
        size_t kept = 0;
        for (size_t i = 0; i < pair->count; i++)
            if (had[pair->speedups[i].round % TRIALS_MOST] == pairs->count)
                pair->speedups[kept++] = pair->speedups[i];
        pairs->rounds = kept < pairs->rounds ? kept : pairs->rounds;
    }
    free(had);
}

/* For each round, the mean logarithm over the pairs at one level of `other`, or over all for NULL.
 */
static double *mean_logs(const struct pairs *pairs, const struct factor *other, size_t level)
{
    double *means = heap_array(pairs->rounds, sizeof *means);
    double count = 0;
    for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
        if (other && other->level[pair->index] != level)
            continue;
        count++;
        for (size_t i = 0; i < pairs->rounds; i++)
            means[i] += (log(pair->speedups[i].value) - means[i]) / count;
    }
    return means;
}

/* Whether the two levels at which the effect differs most do so beyond the margin and chance. */
static bool depends_on(const struct factors *factors, const struct pairs *pairs,
                       const struct factor *other)
{
    struct moments *at = heap_array(other->count, sizeof *at);
    for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++)
        for (size_t i = 0; i < pairs->rounds; i++)
            moments_add(&at[other->level[pair->index]], log(pair->speedups[i].value));
    size_t least = other->level[pairs->items[0].index];
    size_t most = least;
    for (size_t level = 0; level < other->count; level++) {
        least = at[level].count > 0 && at[level].mean < at[least].mean ? level : least;
        most = at[level].count > 0 && at[level].mean > at[most].mean ? level : most;
    }
    free(at);
    double *low = mean_logs(pairs, other, least);
    double *high = mean_logs(pairs, other, most);
    struct gains gains = {0};
    for (size_t i = 0; i < pairs->rounds; i++)
        gains_add(&gains, high[i] - low[i]);
    free(high);
    free(low);
    const double tests = (double)((factors->count - 1) * other->count * (other->count - 1));
    return gains.logs.mean > log1p(plan_margin(factors->plan)) &&
           gains_log_chance(&gains) < log(ERROR_RATE / tests);
}

static void describe(const struct factors *factors, struct pairs *pairs, struct effect *effect)
{
    keep_common_rounds(pairs);
    double *means = mean_logs(pairs, NULL, 0);
    const struct interval logs =
        median_interval(means, pairs->rounds, factors->plan->settings.sequential);
    free(means);
    effect->speedup = (struct interval){exp(logs.middle), exp(logs.low), exp(logs.high)};
    for (const struct factor *other = factors->items; other < factors->items + factors->count;
         other++)
        if (other != effect->factor && pairs->rounds >= TRIALS_FOR_INTERVAL && pairs->count > 1 &&
            depends_on(factors, pairs, other))
            json_array_append_new(effect->depends_on, json_string(other->name));
}

static size_t baseline_level(const struct factors *factors, const struct factor *factor)
{
    const struct plan *plan = factors->plan;
    for (size_t i = 0; factor == factor_named(factors, plan->settings.baseline) && i < plan->count;
         i++)
        if (plan->cases[i].baseline != NO_CASE)
            return factor->level[plan->cases[i].baseline];
    return 0;
}

static void add_effects(const struct factors *factors, const struct factor *factor,
                        struct effects *effects)
{
    const struct plan *plan = factors->plan;
    const size_t baseline = baseline_level(factors, factor);
    size_t *partners = factor_partners(factors, factor, baseline);
    struct pairs *by_level = heap_array(factor->count, sizeof *by_level);
    for (size_t i = 0; i < plan->count; i++) {
        struct pairs *pairs = &by_level[factor->level[i]];
        struct pair pair = {.index = i};
        pair.speedups = plan_speedups(plan, i, partners[i], &pair.count);
        if (!pair.count) {
            free(pair.speedups);
            continue;
        }
        pairs->items = heap_grow(pairs->items, pairs->count, sizeof pair);
        pairs->items[pairs->count++] = pair;
    }
    for (struct pairs *pairs = by_level; pairs < by_level + factor->count; pairs++) {
        if (!pairs->count)
            continue;
        struct effect effect = {factor,       (size_t)(pairs - by_level),
                                baseline,     INTERVAL_UNKNOWN,
                                NAN,          NAN,
                                json_array(), json_array()};
        describe(factors, pairs, &effect);
        for (struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
            const double speedup = plan_speedup(plan, pair->index, partners[pair->index]).middle;
            effect.least = fmin(effect.least, speedup);
            effect.most = fmax(effect.most, speedup);
            plan_add_unlike(plan, pair->index, partners[pair->index], factor->name,
                            effect.along_with);
            free(pair->speedups);
        }
        free(pairs->items);
        effects->items = heap_grow(effects->items, effects->count, sizeof effect);
        effects->items[effects->count++] = effect;
    }
    free(by_level);
    free(partners);
}

static double size_of(const void *effect)
{
    return fabs(log(((const struct effect *)effect)->speedup.middle));
}

struct effects effects_of(const struct factors *factors)
{
    struct effects effects = {0};
    for (size_t f = 0; f < factors->count; f++)
        add_effects(factors, &factors->items[f], &effects);
    sort_by(effects.items, effects.count, sizeof *effects.items, size_of, DESCENDING);
    return effects;
}

void effects_free(struct effects *effects)
{
    for (size_t i = 0; i < effects->count; i++) {
        json_decref(effects->items[i].depends_on);
        json_decref(effects->items[i].along_with);
    }
    free(effects->items);
}
