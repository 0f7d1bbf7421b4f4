#include "compare/join.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "sys/machine.h"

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
            record_set_count(seen, key, record_count(seen, key) + 1);
            text_add(&key, "#", "%zu", record_count(seen, key));
            if (!json_object_get(index, key))
                json_object_set_new(index, key, json_array());
            json_array_append_new(json_object_get(index, key),
                                  json_pack("[II]", (json_int_t)run, (json_int_t)i));
            free(key);
            json_decref(axes);
        }
        json_decref(seen);
    }
    return index;
}

/* One case on one side. */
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
    struct pooled pooled = {.medians = heap_array(count, sizeof(double)),
                            .trials = heap_array(TRIALS_MOST + count, sizeof(double))};
    for (size_t i = 0; i < count; i++) {
        const json_t *place = json_array_get(places, i);
        const struct plan *plan = side->plans[json_integer_value(json_array_get(place, 0))];
        const size_t index = (size_t)json_integer_value(json_array_get(place, 1));
        size_t trials;
        double *values =
            case_values(&plan->cases[index], plan->experiment->metrics[0].name, &trials);
        if (!pooled.plan || (trials && !pooled.runs)) {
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

static json_t *pooled_row(const struct pooled *pooled, const struct side *side, size_t side_index)
{
    json_t *row = table_lone_row(pooled->plan, pooled->index);
    record_set_text(row, "source", side->name);
    record_set_count(row, "side", side_index + 1);
    record_set_count(row, "runs", pooled->runs);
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

static size_t add_row(json_t *rows, json_t *row)
{
    record_set_count(row, "id", json_array_size(rows) + 1);
    json_array_append_new(rows, row);
    return json_array_size(rows);
}

static void add_unmatched(json_t *result, json_t *row, const char *missing_from)
{
    record_set_text(row, "missing_from", missing_from);
    add_row(json_object_get(result, "unmatched"), row);
}

static void join_case(const struct side *sides, size_t count, const json_t *indexes,
                      const char *key, double margin, json_t *result)
{
    struct pooled base = pool(&sides[0], json_object_get(json_array_get(indexes, 0), key));
    const struct experiment *experiment = sides[0].plans[0]->experiment;
    json_t *rows = json_object_get(result, "rows");
    size_t base_id = 0;
    for (size_t s = 1; s < count; s++) {
        const json_t *places = json_object_get(json_array_get(indexes, s), key);
        if (!places) {
            add_unmatched(result, pooled_row(&base, &sides[0], 0), sides[s].name);
            continue;
        }
        base_id = base_id ? base_id : add_row(rows, pooled_row(&base, &sides[0], 0));
        struct pooled other = pool(&sides[s], places);
        json_t *row = pooled_row(&other, &sides[s], s);
        struct interval speedup = INTERVAL_UNKNOWN;
        if (base.runs && other.runs)
            speedup = experiment->higher_is_better ? ratio(&other, &base) : ratio(&base, &other);
        row_set_speedup(row, base_id, speedup, margin);
        add_row(rows, row);
        if (base.runs && other.runs && (base.runs == 1 || other.runs == 1))
            warn(result, WARNING_SINGLE_RUN, NULL,
                 "with one run on a side the variation between its runs is unmeasured, and the "
                 "intervals may be too narrow; give several files a side, with --vs between the "
                 "sides");
        pooled_free(&other);
    }
    pooled_free(&base);
}

void join_sides(const struct side *sides, size_t count, const json_t *across, double margin,
                json_t *result)
{
    json_object_set_new(result, "unmatched", json_array());
    json_t *indexes = json_array();
    for (size_t s = 0; s < count; s++)
        json_array_append_new(indexes, index_side(&sides[s], across));
    const char *key;
    json_t *places;
    json_object_foreach (json_array_get(indexes, 0), key, places)
        join_case(sides, count, indexes, key, margin, result);
    for (size_t s = 1; s < count; s++) {
        json_object_foreach (json_array_get(indexes, s), key, places) {
            if (json_object_get(json_array_get(indexes, 0), key))
                continue;
            struct pooled alone = pool(&sides[s], places);
            add_unmatched(result, pooled_row(&alone, &sides[s], s), sides[0].name);
            pooled_free(&alone);
        }
    }
    json_decref(indexes);
}

/* Every value that a fact has in a plan, in one text. */
static json_t *all_values(const struct plan *plan, const char *fact)
{
    json_t *seen = json_object();
    char *text = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        char *value = value_text(json_object_get(plan->cases[i].facts, fact));
        if (*value && !json_object_get(seen, value))
            text_add(&text, ", ", "%s", value);
        json_object_set_new(seen, value, json_null());
        free(value);
    }
    json_t *values = value_of_text(text);
    free(text);
    json_decref(seen);
    return values;
}

static json_t *plan_differences(const struct plan *first, const struct plan *second)
{
    static const char *const facts[] = {"blas_name",      "blas_version", "blas_kernel",
                                        "blas_threading", "blas_path",    "threads_used",
                                        "malloc_path"};
    static const char *const settings[] = {"reps", "memory"};
    static const char *const origins[] = {"tool_version", "program"};
    json_t *found = machine_differences(plan_machine(first), plan_machine(second));
    for (size_t i = 0; i < LENGTH(facts); i++) {
        json_t *ours = all_values(first, facts[i]);
        json_t *theirs = all_values(second, facts[i]);
        difference_note(found, facts[i], ours, theirs);
        json_decref(ours);
        json_decref(theirs);
    }
    for (size_t i = 0; i < LENGTH(settings); i++)
        difference_note(found, settings[i], json_object_get(first->recorded, settings[i]),
                        json_object_get(second->recorded, settings[i]));
    for (size_t i = 0; i < LENGTH(origins); i++)
        difference_note(found, origins[i], json_object_get(first->header, origins[i]),
                        json_object_get(second->header, origins[i]));
    return found;
}

void join_differences(const struct side *sides, size_t count, json_t *result)
{
    json_t *differences = json_array();
    json_object_set_new(result, "differences", differences);
    for (size_t s = 0; s < count; s++) {
        const char *name;
        json_t *values;
        json_t *found = plan_differences(sides[0].plans[0], sides[s].plans[0]);
        json_object_foreach (found, name, values)
            json_array_append_new(differences,
                                  json_pack("{ss ss sO sO}", "source", sides[s].name, "key", name,
                                            "baseline", json_array_get(values, 0), "value",
                                            json_array_get(values, 1)));
        json_decref(found);
        for (size_t run = 1; run < sides[s].count; run++) {
            found = plan_differences(sides[s].plans[0], sides[s].plans[run]);
            json_object_foreach (found, name, values)
                warn(result, WARNING_MIXED_SIDE, NULL,
                     "the runs of %s differ among themselves, in %s", sides[s].name, name);
            json_decref(found);
        }
    }
}
