#include "engine/plan.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct plan *plan_new(const struct experiment *experiment, json_t *header, json_t *recorded)
{
    struct plan *plan = heap_array(1, sizeof *plan);
    *plan = (struct plan){.experiment = experiment,
                          .header = header,
                          .settings = settings_none(),
                          .recorded = recorded};
    settings_read(&plan->settings, recorded);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->count; i++) {
        json_decref(plan->cases[i].axes);
        json_decref(plan->cases[i].extra);
        json_decref(plan->cases[i].facts);
        free(plan->cases[i].reason);
        free(plan->cases[i].setback);
        free(plan->cases[i].samples);
    }
    json_decref(plan->header);
    json_decref(plan->recorded);
    free(plan->cases);
    free(plan);
}

const json_t *plan_machine(const struct plan *plan)
{
    return record_get(plan->header, "machine");
}

bool plan_was_seen(const struct plan *plan, json_t *seen)
{
    char *key = record_key(plan->header);
    text_add(&key, " ", "%zu %.17g", plan->settings.seed, plan->elapsed_seconds);
    const bool again = json_object_get(seen, key) != NULL;
    json_object_set_new(seen, key, json_true());
    free(key);
    return again;
}

double plan_margin(const struct plan *plan)
{
    return plan->settings.margin / 100;
}

json_t *plan_settings_record(const struct plan *plan)
{
    json_t *record = json_copy(plan->recorded);
    settings_write(&plan->settings, record);
    return record;
}

size_t plan_add(struct plan *plan, const struct experiment *experiment, json_t *axes,
                size_t baseline)
{
    plan->cases = heap_grow(plan->cases, plan->count, sizeof *plan->cases);
    plan->cases[plan->count] = (struct plan_case){
        .experiment = experiment, .axes = axes, .baseline = baseline, .facts = json_object()};
    return plan->count++;
}

size_t plan_find_role(const struct plan *plan, const char *role)
{
    for (size_t i = plan->count; i-- > 0;)
        if (plan->cases[i].role && strcmp(plan->cases[i].role, role) == 0)
            return i;
    return NO_CASE;
}

struct settings plan_case_settings(const struct plan *plan, size_t index)
{
    struct settings settings = plan->settings;
    settings_read(&settings, plan->cases[index].extra);
    settings_complete(&settings);
    return settings;
}

struct trial plan_trial(const struct plan *plan, size_t index)
{
    return (struct trial){.axes = plan->cases[index].axes,
                          .settings = plan_case_settings(plan, index),
                          .machine = plan_machine(plan),
                          .program = plan->program};
}

bool plan_check(struct plan *plan, size_t index, double *memory_bytes)
{
    struct plan_case *item = &plan->cases[index];
    const struct trial trial = plan_trial(plan, index);
    struct error error;
    *memory_bytes = NAN;
    const bool possible = item->experiment->check(&trial, memory_bytes, &error);
    if (!possible)
        case_refuse(item, &error);
    return possible;
}

void case_assign(struct plan_case *item, const char *role, bool optional,
                 const struct settings *own)
{
    json_t *extra = json_pack("{ss* sb}", "role", role, "optional", optional);
    settings_write(own, extra);
    case_restore(item, extra);
}

void case_restore(struct plan_case *item, json_t *extra)
{
    item->role = record_has(extra, "role") ? record_text(extra, "role") : NULL;
    item->optional = record_flag(extra, "optional");
    item->extra = extra;
}

static size_t sample_width(const struct plan_case *item)
{
    return 1 + experiment_metric_count(item->experiment);
}

void case_record(struct plan_case *item, size_t round, const json_t *sample)
{
    const size_t width = sample_width(item);
    item->samples = heap_grow(item->samples, item->trials, width * sizeof(double));
    double *value = item->samples + width * item->trials++;
    *value++ = (double)round;
    for (const struct metric *metric = item->experiment->metrics; metric->name; metric++) {
        json_t *given = json_object_get(sample, metric->name);
        *value++ = json_is_boolean(given) ? (double)json_is_true(given)
                                          : record_real(sample, metric->name);
        if (given && (metric->kind == METRIC_FACT || metric->kind == METRIC_IDENTITY))
            json_object_set(item->facts, metric->name, given);
    }
}

void case_refuse(struct plan_case *item, const struct error *error)
{
    free(item->reason);
    item->status = error->status;
    item->reason = text_copy(error->message);
}

static const char *changed_identity(const struct plan_case *item, const json_t *sample)
{
    for (const struct metric *metric = item->experiment->metrics; metric->name; metric++)
        if (metric->kind == METRIC_IDENTITY && record_get(item->facts, metric->name) &&
            record_get(sample, metric->name) &&
            !json_equal(record_get(item->facts, metric->name), record_get(sample, metric->name)))
            return metric->name;
    return NULL;
}

bool case_has_identity(const struct plan_case *item, const json_t *sample, struct error *error)
{
    const char *name = changed_identity(item, sample);
    if (!name)
        return true;
    char *before = value_text(record_get(item->facts, name));
    char *now = value_text(record_get(sample, name));
    error_set(error, STATUS_FAILED, "%s changed from %s to %s", name, *before ? before : "none",
              *now ? now : "none");
    free(before);
    free(now);
    return false;
}

static void set_trouble_aside(struct plan_case *item)
{
    if (item->status == STATUS_OK || item->disproved)
        return;
    free(item->setback);
    item->setback_status = item->status;
    item->setback = item->reason;
    item->status = STATUS_OK;
    item->reason = NULL;
}

static void forget_setback(struct plan_case *item)
{
    free(item->setback);
    item->setback = NULL;
}

void plan_record(struct plan *plan, size_t index, size_t round, const json_t *sample)
{
    struct plan_case *item = &plan->cases[index];
    set_trouble_aside(item);
    forget_setback(item);
    item->mixed = item->mixed ? item->mixed : changed_identity(item, sample);
    case_record(item, round, sample);
    plan->good_runs += !item->optional;
}

/*
 * Our own trials check their results, so only a wrong one casts doubt on those before it. A user's
 * program that fails under a treatment is taken to fail by it, unless it next fails without one
 * too.
 */
void plan_stop(struct plan *plan, size_t index, const struct error *error)
{
    struct plan_case *item = &plan->cases[index];
    case_refuse(item, error);
    forget_setback(item);
    item->good_runs = plan->good_runs;
    const bool is_program = item->experiment->supervises;
    item->disproved |= is_program ? item->optional : strstr(item->reason, WRONG_RESULT) != NULL;
    for (size_t i = 0; is_program && !item->optional && i < plan->count; i++)
        plan->cases[i].disproved &= plan->cases[i].good_runs != plan->good_runs;
}

void plan_settle(struct plan *plan)
{
    for (struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++) {
        if (item->trials) {
            set_trouble_aside(item);
        } else if (item->setback) {
            free(item->reason);
            item->status = item->setback_status;
            item->reason = item->setback;
            item->setback = NULL;
        }
    }
}

void plan_revive(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        set_trouble_aside(&plan->cases[i]);
}

const char *case_failure(const struct plan_case *item)
{
    if (item->status != STATUS_OK)
        return item->reason;
    return item->trials ? NULL : "the run ended before this case had a trial";
}

size_t case_next_round(const struct plan_case *item)
{
    return item->trials ? (size_t)item->samples[(item->trials - 1) * sample_width(item)] + 1 : 0;
}

json_t *case_sample(const struct plan_case *item, size_t trial)
{
    const double *value = item->samples + trial * sample_width(item);
    json_t *sample = json_object();
    record_set_real(sample, "round", *value++);
    for (const struct metric *metric = item->experiment->metrics; metric->name; metric++, value++) {
        if (metric->kind == METRIC_FLAG && !isnan(*value))
            json_object_set_new(sample, metric->name, json_boolean(*value != 0));
        else if (metric->kind == METRIC_NUMBER || metric->kind == METRIC_INTERVAL)
            record_set_real(sample, metric->name, *value);
    }
    return sample;
}

/* The place of a metric within a sample; 0, which is the round's, if there is no such metric. */
static size_t column_of(const struct plan_case *item, const char *name)
{
    for (size_t i = 0; item->experiment->metrics[i].name; i++)
        if (strcmp(item->experiment->metrics[i].name, name) == 0)
            return i + 1;
    return 0;
}

double *case_values(const struct plan_case *item, const char *metric, size_t *count)
{
    const size_t width = sample_width(item);
    const size_t column = column_of(item, metric);
    double *values = heap_array(item->trials, sizeof *values);
    *count = 0;
    for (size_t trial = 0; column && item->status == STATUS_OK && trial < item->trials; trial++)
        if (!isnan(item->samples[trial * width + column]))
            values[(*count)++] = item->samples[trial * width + column];
    return values;
}

static struct interval summarise(const struct plan *plan, double *values, size_t count)
{
    const struct interval interval = median_interval(values, count, plan->settings.sequential);
    free(values);
    return interval;
}

struct interval plan_median(const struct plan *plan, size_t index, const char *metric)
{
    size_t count = 0;
    double *values = index < plan->count ? case_values(&plan->cases[index], metric, &count) : NULL;
    return summarise(plan, values, count);
}

enum pairing { PAIR_RATIO, PAIR_DIFFERENCE, PAIR_FIRST };

static double combine(enum pairing pairing, double first, double second)
{
    if (pairing == PAIR_FIRST)
        return isnan(second) ? second : first;
    return pairing == PAIR_RATIO ? first / second : first - second;
}

static struct paired_value *pair_up(const struct plan *plan, size_t first, size_t second,
                                    const char *metric, enum pairing pairing, size_t *count)
{
    *count = 0;
    if (first >= plan->count || second >= plan->count)
        return NULL;
    const struct plan_case *a = &plan->cases[first];
    const struct plan_case *b = &plan->cases[second];
    const size_t width = sample_width(a);
    const size_t column = column_of(a, metric);
    if (a->status != STATUS_OK || b->status != STATUS_OK || a->experiment != b->experiment ||
        !column)
        return NULL;
    struct paired_value *values = heap_array(a->trials, sizeof *values);
    for (size_t i = 0, j = 0; i < a->trials && j < b->trials;) {
        const double *left = a->samples + i * width;
        const double *right = b->samples + j * width;
        const double value = combine(pairing, left[column], right[column]);
        if (left[0] == right[0] && isfinite(value))
            values[(*count)++] = (struct paired_value){(size_t)left[0], value};
        if (left[0] <= right[0])
            i++;
        if (right[0] <= left[0])
            j++;
    }
    return values;
}

/* Frees the pairs. */
static struct interval summarise_pairs(const struct plan *plan, struct paired_value *pairs,
                                       size_t count)
{
    double *values = heap_array(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = pairs[i].value;
    free(pairs);
    return summarise(plan, values, count);
}

static struct interval paired(const struct plan *plan, size_t first, size_t second,
                              const char *metric, enum pairing pairing)
{
    size_t count;
    struct paired_value *pairs = pair_up(plan, first, second, metric, pairing, &count);
    return summarise_pairs(plan, pairs, count);
}

struct paired_value *plan_speedups(const struct plan *plan, size_t index, size_t baseline,
                                   size_t *count)
{
    const struct experiment *experiment =
        index < plan->count ? plan->cases[index].experiment : plan->experiment;
    const bool rate = experiment->higher_is_better;
    return pair_up(plan, rate ? index : baseline, rate ? baseline : index,
                   experiment->metrics[0].name, PAIR_RATIO, count);
}

struct interval plan_speedup(const struct plan *plan, size_t index, size_t baseline)
{
    size_t count;
    struct paired_value *pairs = plan_speedups(plan, index, baseline, &count);
    return summarise_pairs(plan, pairs, count);
}

struct interval plan_difference(const struct plan *plan, size_t index, size_t minus,
                                const char *metric)
{
    return paired(plan, index, minus, metric, PAIR_DIFFERENCE);
}

struct contrast plan_contrast(const struct plan *plan, size_t first, size_t second,
                              const char *metric)
{
    const double level = paired(plan, first, second, metric, PAIR_FIRST).middle;
    const struct interval ratio = paired(plan, first, second, metric, PAIR_RATIO);
    return (struct contrast){.first = level, .second = level / ratio.middle, .ratio = ratio};
}

enum verdict plan_verdict(const struct plan *plan, size_t index, size_t baseline)
{
    return verdict_of(plan_speedup(plan, index, baseline), plan_margin(plan));
}

static bool differ_in(const json_t *first, const json_t *second, const char *key)
{
    return record_has(first, key) && record_has(second, key) &&
           !json_equal(record_get(first, key), record_get(second, key));
}

void plan_add_unlike(const struct plan *plan, size_t first, size_t second, const char *axis,
                     json_t *names)
{
    const struct plan_case *a = &plan->cases[first];
    const struct plan_case *b = &plan->cases[second];
    for (const struct option_spec *const *each = a->experiment->axes; *each; each++) {
        const char *resolved = (*each)->resolved_as;
        if (experiment_sets(a->experiment, axis, (*each)->name))
            continue;
        if (differ_in(a->axes, b->axes, (*each)->name))
            array_add_once(names, (*each)->name);
        else if (resolved && differ_in(a->facts, b->facts, resolved))
            array_add_once(names, resolved);
    }
    if (a->run != b->run)
        array_add_once(names, FILE_COLUMN);
}
