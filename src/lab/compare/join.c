#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "lab/compare/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void side_add(struct side *side, struct plan *plan)
{
    side->plans = heap_grow(side->plans, side->count, sizeof(struct plan *));
    side->plans[side->count++] = plan;
}

void side_free(struct side *side)
{
    for (size_t i = 0; i < side->count; i++)
        plan_free(side->plans[i]);
    free(side->plans);
    free(side->name);
}

/* Maps each case's key to its [run, case] places. Equal cases in one run pair off in order. */
static json_t *index_side(const struct side *side, const json_t *across)
{
    json_t *index = json_object();
    for (size_t run = 0; run < side->count; run++) {
        const struct plan *plan = side->plans[run];
        json_t *seen = json_object();
        for (size_t i = 0; i < plan->count; i++) {
            if (plan->cases[i].experiment != plan->experiment)
                continue;
            json_t *axes = json_copy(plan->cases[i].axes);
            for (size_t a = 0; a < json_array_size(across); a++)
                json_object_del(axes, array_text(across, a));
            char *key = record_key(axes);
            const json_int_t occurrence = json_integer_value(json_object_get(seen, key)) + 1;
            json_object_set_new(seen, key, json_integer(occurrence));
            text_add(&key, "#", "%lld", (long long)occurrence);
            json_array_append_new(array_under(index, key),
                                  json_pack("[II]", (json_int_t)run, (json_int_t)i));
            free(key);
            json_decref(axes);
        }
        json_decref(seen);
    }
    return index;
}

/* The runs of one case on one side. */
struct pooled {
    const struct plan *plan; /* Of its first good run, or else of its first. */
    size_t index;
    double *medians; /* Of each good run. */
    size_t runs;
    double *trials; /* Of them all, up to TRIALS_MOST, an equal share from each. */
    size_t trial_count;
};

static struct pooled pool(const struct side *side, const json_t *places)
{
    const size_t count = json_array_size(places);
    struct pooled pooled = {.plan = side->plans[0],
                            .medians = heap_array(count, sizeof(double)),
                            .trials = heap_array(TRIALS_MOST + count, sizeof(double))};
    for (size_t i = 0; i < count; i++) {
        const json_t *place = json_array_get(places, i);
        const struct plan *plan = side->plans[json_integer_value(json_array_get(place, 0))];
        const size_t index = (size_t)json_integer_value(json_array_get(place, 1));
        size_t trials;
        double *values =
            case_values(&plan->cases[index], plan->experiment->metrics[0].name, &trials);
        if (i == 0 || (trials && !pooled.runs)) {
            pooled.plan = plan;
            pooled.index = index;
        }
        for (size_t trial = 0; trial < trials && trial <= TRIALS_MOST / count; trial++)
            pooled.trials[pooled.trial_count++] = values[trial];
        if (trials)
            pooled.medians[pooled.runs++] = median(values, trials);
        free(values);
    }
    return pooled;
}

static void pooled_free(struct pooled *pooled)
{
    free(pooled->medians);
    free(pooled->trials);
}

/* Runs that happen to agree closely must not give a narrower interval than their trials do. */
static struct interval ratio(const struct pooled *top, const struct pooled *bottom)
{
    const struct interval within =
        ratio_of_trials(top->trials, top->trial_count, bottom->trials, bottom->trial_count);
    if (top->runs + bottom->runs < 3)
        return within;
    const struct interval between =
        ratio_of_runs(top->medians, top->runs, bottom->medians, bottom->runs);
    return (struct interval){between.middle, fmin(between.low, within.low),
                             fmax(between.high, within.high)};
}

static json_t *pooled_row(const struct pooled *pooled)
{
    json_t *row = table_lone_row(pooled->plan, pooled->index);
    record_set_text(row, "baseline_id", NULL);
    record_set_text(row, "verdict", NULL);
    row_set_interval(row, "speedup", INTERVAL_UNKNOWN);
    if (pooled->runs > 1) {
        /* One run's phases beside the figure of all would not add up. */
        for (const struct metric *metric = pooled->plan->experiment->metrics; metric->name;
             metric++) {
            if (metric->kind == METRIC_INTERVAL)
                row_set_interval(row, metric->name, INTERVAL_UNKNOWN);
            else if (metric->kind == METRIC_NUMBER || metric->kind == METRIC_DERIVED)
                record_set_text(row, metric->name, NULL);
        }
        /* The same centre as the ratio's, and an interval that includes the drift between runs. */
        const struct interval level =
            ratio_of_runs(pooled->medians, pooled->runs, (const double[]){1, 1}, 2);
        row_set_interval(row, pooled->plan->experiment->metrics[0].name, level);
        record_set_count(row, "trials", pooled->trial_count);
    }
    return row;
}

static struct joined joined_of(const struct pooled *pooled, size_t side)
{
    const struct plan_case *item = &pooled->plan->cases[pooled->index];
    return (struct joined){.side = side,
                           .runs = pooled->runs,
                           .row = pooled_row(pooled),
                           .failure = item->setback ? item->setback : case_failure(item),
                           .baseline = NO_CASE,
                           .speedup = INTERVAL_UNKNOWN};
}

static size_t add_matched(struct join *join, struct joined joined)
{
    join->matched = heap_grow(join->matched, join->matched_count, sizeof joined);
    join->matched[join->matched_count] = joined;
    return join->matched_count++;
}

static void add_unmatched(struct join *join, struct joined joined, size_t missing_from)
{
    joined.missing_from = missing_from;
    join->unmatched = heap_grow(join->unmatched, join->unmatched_count, sizeof joined);
    join->unmatched[join->unmatched_count++] = joined;
}

static void join_case(const struct side *sides, size_t count, const json_t *indexes,
                      const char *key, struct join *join)
{
    struct pooled base = pool(&sides[0], json_object_get(json_array_get(indexes, 0), key));
    const struct experiment *experiment = sides[0].plans[0]->experiment;
    size_t baseline = NO_CASE;
    for (size_t s = 1; s < count; s++) {
        const json_t *places = json_object_get(json_array_get(indexes, s), key);
        if (!places) {
            add_unmatched(join, joined_of(&base, 0), s);
            continue;
        }
        if (baseline == NO_CASE)
            baseline = add_matched(join, joined_of(&base, 0));
        struct pooled other = pool(&sides[s], places);
        struct joined joined = joined_of(&other, s);
        joined.baseline = baseline;
        if (base.runs && other.runs) {
            joined.speedup =
                experiment->higher_is_better ? ratio(&other, &base) : ratio(&base, &other);
            join->single_run = join->single_run || base.runs == 1 || other.runs == 1;
        }
        add_matched(join, joined);
        pooled_free(&other);
    }
    pooled_free(&base);
}

struct join join_sides(const struct side *sides, size_t count, const json_t *across)
{
    struct join join = {0};
    json_t *indexes = json_array();
    for (size_t s = 0; s < count; s++)
        json_array_append_new(indexes, index_side(&sides[s], across));
    const char *key;
    json_t *places;
    json_object_foreach (json_array_get(indexes, 0), key, places)
        join_case(sides, count, indexes, key, &join);
    for (size_t s = 1; s < count; s++) {
        json_object_foreach (json_array_get(indexes, s), key, places) {
            if (json_object_get(json_array_get(indexes, 0), key))
                continue;
            struct pooled alone = pool(&sides[s], places);
            add_unmatched(&join, joined_of(&alone, s), 0);
            pooled_free(&alone);
        }
    }
    json_decref(indexes);
    return join;
}

void join_free(struct join *join)
{
    for (size_t i = 0; i < join->matched_count; i++)
        json_decref(join->matched[i].row);
    for (size_t i = 0; i < join->unmatched_count; i++)
        json_decref(join->unmatched[i].row);
    free(join->matched);
    free(join->unmatched);
}
