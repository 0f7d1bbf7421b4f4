#include "lab/sweep/answer.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "engine/schedule.h"

#include <stdlib.h>
#include <string.h>

enum { SEEDS_MOST = 12, PASSES_MOST = 8 };
#define ERROR_RATE 0.05
/* What a condition scores for each row, and for leaving a factor out. */
#define SCORE_SURE 1.0
#define SCORE_COVERED 0.01
#define SCORE_POSSIBLE (-0.25)
#define SCORE_UNLIKELY (-1.0)
#define SCORE_SHORTER 0.5

/* A row as one claim sees it: for slower, its gain is the inverse of its speedup. */
struct member {
    size_t index;
    struct interval gain;
    enum payoff payoff;
    bool covered, tried;
};

struct rule_search {
    const struct factors *factors;
    const struct factor *compared; /* NULL if a value was only listed twice. */
    struct member *members;
    size_t count;
    bool slower;
    size_t claims; /* That are sought in all, and share the error rate. */
    const struct member *seed;
};

/* `except` is a factor to pass over, or NULL. */
static bool covers(const struct factors *factors, const struct rule_condition *condition,
                   size_t index, const struct factor *except)
{
    for (size_t f = 0; f < factors->count; f++)
        if (condition->allows[f] && &factors->items[f] != except &&
            !condition->allows[f][factors->items[f].level[index]])
            return false;
    return true;
}

static void condition_free(struct rule_condition *condition, const struct factors *factors)
{
    for (size_t f = 0; f < factors->count; f++)
        free(condition->allows[f]);
    free((void *)condition->allows);
}

/* An unclear row counts less against a condition if its median is a third of the way to the seed's.
 */
static double score_of(const struct rule_search *search, const struct member *member)
{
    if (member->covered)
        return SCORE_COVERED;
    if (member->payoff != PAYS_UNCLEAR)
        return member->payoff == PAYS ? SCORE_SURE : -(double)INFINITY;
    const double least =
        fmax(cbrt(search->seed->gain.middle), 1 + plan_margin(search->factors->plan));
    return member->gain.middle < least ? SCORE_UNLIKELY : SCORE_POSSIBLE;
}

struct level {
    size_t number;
    double value, score;
};

static double value_of_level(const void *level)
{
    return ((const struct level *)level)->value;
}

static bool is_numeric(const struct factors *factors, const struct factor *factor)
{
    for (size_t level = 0; level < factor->count; level++)
        if (!json_is_number(factor_value(factors, factor, level)))
            return false;
    return true;
}

/* Allows the levels from the seed's outwards, in steps of 1 or -1, as far as scores best. */
static double extend(const struct level *levels, size_t count, size_t seed, int step, bool *allows)
{
    double sum = 0;
    double best = 0;
    size_t end = seed;
    for (size_t i = seed + (size_t)step; i < count; i += (size_t)step) {
        sum += levels[i].score;
        if (sum > best) {
            best = sum;
            end = i;
        }
    }
    for (; end != seed; end -= (size_t)step)
        allows[levels[end].number] = true;
    return best;
}

/* The best levels of one factor, with the others as they are: a range, or any set, or NULL. */
static bool *best_levels(const struct rule_search *search, const struct rule_condition *condition,
                         const struct factor *factor)
{
    const struct factors *factors = search->factors;
    struct level *levels = heap_array(factor->count, sizeof *levels);
    double all = 0;
    for (size_t i = 0; i < factor->count; i++)
        levels[i] = (struct level){i, value_real(factor_value(factors, factor, i)), 0};
    for (const struct member *member = search->members; member < search->members + search->count;
         member++) {
        if (covers(factors, condition, member->index, factor)) {
            levels[factor->level[member->index]].score += score_of(search, member);
            all += score_of(search, member);
        }
    }
    const size_t own = factor->level[search->seed->index];
    bool *allows = heap_array(factor->count, sizeof *allows);
    allows[own] = true;
    double score = levels[own].score;
    if (is_numeric(factors, factor)) {
        sort_by(levels, factor->count, sizeof *levels, value_of_level, ASCENDING);
        size_t place = 0;
        while (levels[place].number != own)
            place++;
        score += extend(levels, factor->count, place, 1, allows) +
                 extend(levels, factor->count, place, -1, allows);
    } else {
        for (size_t i = 0; i < factor->count; i++) {
            score += i != own ? fmax(0, levels[i].score) : 0;
            allows[i] |= levels[i].score > 0;
        }
    }
    free(levels);
    if (isfinite(all) && all + SCORE_SHORTER > score) {
        free(allows);
        return NULL;
    }
    return allows;
}

/*
 * From the seed's row alone, one factor at a time, until nothing changes. The last factors go
 * first, so that one which only follows from an earlier one is left out.
 */
static struct rule_condition grow(const struct rule_search *search)
{
    const struct factors *factors = search->factors;
    struct rule_condition condition = {.allows =
                                           (bool **)heap_array(factors->count, sizeof(bool *))};
    for (size_t f = 0; f < factors->count; f++) {
        if (&factors->items[f] == search->compared)
            continue;
        condition.allows[f] = heap_array(factors->items[f].count, sizeof(bool));
        condition.allows[f][factors->items[f].level[search->seed->index]] = true;
    }
    bool changed = true;
    for (size_t pass = 0; changed && pass < PASSES_MOST; pass++) {
        changed = false;
        for (size_t f = factors->count; f-- > 0;) {
            if (&factors->items[f] == search->compared)
                continue;
            bool *before = condition.allows[f];
            bool *after = condition.allows[f] = best_levels(search, &condition, &factors->items[f]);
            changed |= before && after ? memcmp(before, after, factors->items[f].count) != 0
                                       : before != after;
            free(before);
        }
    }
    return condition;
}

/*
 * The logarithm of how many conditions could have been found. They are counted in two ways, by the
 * factors and by the sets of rows of that size, and each count has half of the error rate.
 */
static double log_of_choices(const struct rule_search *search, size_t rows)
{
    const struct factors *factors = search->factors;
    double by_factors = 0;
    for (const struct factor *factor = factors->items; factor < factors->items + factors->count;
         factor++) {
        const double levels = (double)factor->count;
        if (factor != search->compared)
            by_factors += is_numeric(factors, factor) ? log(levels * (levels + 1) / 2)
                                                      : levels * log(2) + log1p(-exp2(-levels));
    }
    const double all = (double)search->count;
    const double size = (double)rows;
    const double by_rows =
        log(size * (size + 1)) + lgamma(all + 1) - lgamma(size + 1) - lgamma(all - size + 1);
    return log(2) + fmin(by_factors, by_rows);
}

/* On the pooled trials of all the rows that it adds, the unclear ones too. */
static bool is_beyond_chance(const struct rule_search *search,
                             const struct rule_condition *condition)
{
    const struct plan *plan = search->factors->plan;
    struct gains gains = {0};
    size_t rows = 0;
    for (const struct member *member = search->members; member < search->members + search->count;
         member++) {
        if (member->covered || !covers(search->factors, condition, member->index, NULL))
            continue;
        if (member->payoff == PAYS_NOT)
            return false;
        size_t count;
        struct paired_value *ratios =
            plan_speedups(plan, member->index, plan->cases[member->index].baseline, &count);
        for (size_t i = 0; i < count; i++)
            gains_add(&gains, search->slower ? -log(ratios[i].value) : log(ratios[i].value));
        free(ratios);
        rows++;
    }
    /* A lone comparison has the error rate of its own verdict. */
    return (search->count == 1 && search->claims == 2) ||
           gains_log_chance(&gains) + log_of_choices(search, rows) <
               log(ERROR_RATE / (double)search->claims);
}

static struct member *next_seed(const struct rule_search *search)
{
    struct member *seed = NULL;
    for (struct member *member = search->members; member < search->members + search->count;
         member++)
        if (member->payoff == PAYS && !member->covered && !member->tried &&
            (!seed || member->gain.low > seed->gain.low))
            seed = member;
    return seed;
}

static void adopt(struct rule_search *search, struct rule_condition *condition)
{
    condition->least = condition->most = NAN;
    for (struct member *member = search->members; member < search->members + search->count;
         member++) {
        if (!covers(search->factors, condition, member->index, NULL))
            continue;
        const double speedup = search->slower ? 1 / member->gain.middle : member->gain.middle;
        condition->least = fmin(condition->least, speedup);
        condition->most = fmax(condition->most, speedup);
        condition->unclear += member->payoff != PAYS && !member->covered;
        member->covered = true;
    }
}

/* Marks the strays and their baselines in `wanted`, unless that is NULL. */
static struct claim claim_of(struct rule_search search, const struct rule *rule, bool *wanted)
{
    const struct plan *plan = search.factors->plan;
    search.members = heap_array(search.count = rule->count, sizeof *search.members);
    for (size_t i = 0; i < rule->count; i++) {
        const size_t index = rule->cases[i];
        const struct interval speedup = plan_speedup(plan, index, plan->cases[index].baseline);
        const struct interval gain =
            search.slower ? (struct interval){1 / speedup.middle, 1 / speedup.high, 1 / speedup.low}
                          : speedup;
        search.members[i] = (struct member){
            .index = index, .gain = gain, .payoff = payoff_of(gain, plan_margin(plan))};
    }
    struct claim claim = {0};
    struct member *seed;
    for (size_t tries = 0;
         tries < SEEDS_MOST && claim.count < CONDITIONS_MOST && (seed = next_seed(&search));
         tries++) {
        seed->tried = true;
        search.seed = seed;
        struct rule_condition condition = grow(&search);
        if (is_beyond_chance(&search, &condition)) {
            adopt(&search, &condition);
            claim.conditions[claim.count++] = condition;
        } else {
            condition_free(&condition, search.factors);
        }
    }
    for (const struct member *member = search.members; member < search.members + search.count;
         member++) {
        if (member->payoff != PAYS || member->covered)
            continue;
        claim.strays = heap_grow(claim.strays, claim.stray_count, sizeof *claim.strays);
        claim.strays[claim.stray_count++] = member->index;
        if (wanted && member->tried)
            wanted[member->index] = wanted[plan->cases[member->index].baseline] = true;
    }
    free(search.members);
    return claim;
}

static struct rules find_rules(const struct factors *factors, bool *wanted)
{
    const struct plan *plan = factors->plan;
    const struct factor *compared = factor_named(factors, plan->settings.baseline);
    const size_t levels = compared ? compared->count : 1;
    struct rules rules = {.items = heap_array(levels, sizeof *rules.items)};
    for (size_t i = 0; plan->settings.baseline && i < plan->count; i++) {
        struct rule *rule = &rules.items[compared ? compared->level[i] : 0];
        if (isnan(plan_speedup(plan, i, plan->cases[i].baseline).middle))
            continue;
        rule->cases = heap_grow(rule->cases, rule->count, sizeof *rule->cases);
        rule->cases[rule->count++] = i;
    }
    for (size_t level = 0; level < levels; level++)
        if (rules.items[level].count)
            rules.items[rules.count++] = rules.items[level];
    struct rule_search search = {
        .factors = factors, .compared = compared, .claims = 2 * rules.count};
    for (struct rule *rule = rules.items; rule < rules.items + rules.count; rule++) {
        search.slower = false;
        rule->faster = claim_of(search, rule, wanted);
        search.slower = true;
        rule->slower = claim_of(search, rule, wanted);
    }
    return rules;
}

struct rules rules_of(const struct factors *factors)
{
    return find_rules(factors, NULL);
}

void rules_free(struct rules *rules, const struct factors *factors)
{
    for (struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        for (size_t i = 0; i < rule->faster.count; i++)
            condition_free(&rule->faster.conditions[i], factors);
        for (size_t i = 0; i < rule->slower.count; i++)
            condition_free(&rule->slower.conditions[i], factors);
        free(rule->faster.strays);
        free(rule->slower.strays);
        free(rule->cases);
    }
    free(rules->items);
}

void rules_choose(const struct plan *plan, size_t first, bool *wanted)
{
    choose_open(plan, first, wanted);
    struct factors factors = factors_of(plan);
    struct rules rules = find_rules(&factors, wanted);
    rules_free(&rules, &factors);
    factors_free(&factors);
}
