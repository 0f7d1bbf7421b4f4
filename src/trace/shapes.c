#include "trace/shapes.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/routines.h"
#include "engine/saved.h"
#include "engine/table.h"
#include "experiment/experiments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REPLAYED_MOST = 100 };

#define SEEN(label)                                                                                \
    &(const struct option_spec)                                                                    \
    {                                                                                              \
        .name = label, .kind = OPTION_TEXT                                                         \
    }
static const struct option_spec *const axes[] = {
    SEEN("routine"), SEEN("n"),      SEEN("m"),     SEEN("k"),   SEEN("type"),
    SEEN("beta"),    SEEN("layout"), SEEN("trans"), SEEN("pad"), SEEN("offset"),
    SEEN("threads"), SEEN("huge"),   SEEN("blas"),  NULL,
};

static const struct metric metrics[] = {
    {"total_seconds", METRIC_NUMBER},   {"calls", METRIC_NUMBER},
    {"fresh_calls", METRIC_NUMBER},     {"total_faults", METRIC_NUMBER},
    {"ambiguous_calls", METRIC_NUMBER}, {"huge_samples", METRIC_NUMBER},
    {"huge_share", METRIC_NUMBER},      {NULL, METRIC_NUMBER},
};

const struct experiment experiment_trace = {
    .name = "trace", .axes = axes, .metrics = metrics, .main_label = "seconds in these calls"};

/* Adds a record with both axes and metrics to an object that keeps one for each shape. */
static void tally(json_t *totals, json_t *record)
{
    json_t *identity = json_object();
    for (const struct option_spec *const *axis = axes; *axis; axis++)
        if (!text_among((*axis)->name, "offset threads huge") && record_has(record, (*axis)->name))
            json_object_set(identity, (*axis)->name, json_object_get(record, (*axis)->name));
    json_object_set_new(identity, "measured", json_boolean(record_has(record, "total_seconds")));
    char *key = record_key(identity);
    json_t *sum = json_object_get(totals, key);
    if (!sum) {
        json_object_set(totals, key, record);
    } else {
        const double ours = fmax(0, record_real(sum, "huge_samples"));
        const double theirs = fmax(0, record_real(record, "huge_samples"));
        record_set_real(sum, "huge_share",
                        (ours * fmax(0, record_real(sum, "huge_share")) +
                         theirs * fmax(0, record_real(record, "huge_share"))) /
                            (ours + theirs));
        for (const struct metric *metric = metrics; strcmp(metric->name, "huge_share") != 0;
             metric++)
            record_set_real(sum, metric->name,
                            record_real(sum, metric->name) + record_real(record, metric->name));
    }
    free(key);
    json_decref(identity);
    json_decref(record);
}

static int costlier(const void *left, const void *right)
{
    static const char *const keys[] = {"total_seconds", "calls", "n", "m", "k"};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const double a = fmax(-1, record_real(*(json_t *const *)left, keys[i]));
        const double b = fmax(-1, record_real(*(json_t *const *)right, keys[i]));
        if (a != b)
            return a > b ? -1 : 1;
    }
    return 0;
}

/* Takes over `totals`. */
static void add_in_order(struct plan *plan, json_t *totals)
{
    json_t **records = heap_array(json_object_size(totals), sizeof(json_t *));
    size_t count = 0;
    const char *key;
    json_t *record;
    json_object_foreach (totals, key, record)
        records[count++] = record;
    qsort(records, count, sizeof(json_t *), costlier);
    for (size_t i = 0; i < count; i++) {
        json_t *seen = experiment_defaults(&experiment_trace);
        json_object_update_existing(seen, records[i]);
        const size_t index = plan_add(plan, &experiment_trace, seen, NULL, NO_CASE);
        case_record(&plan->cases[index], 0, records[i]);
    }
    free(records);
    json_decref(totals);
}

static void describe(json_t *record, const struct ledger *ledger, const struct ledger_entry *entry)
{
    const struct call_shape *shape = &entry->shape;
    record_give_text(
        record, "routine",
        text_format("%c%s", shape->type, routine_layouts[shape->routine % ROUTINE_COUNT].name));
    record_give_text(record, "type", text_format("%c", shape->type));
    if (shape->library && shape->library <= LEDGER_LIBRARIES)
        record_give_text(
            record, "blas",
            text_format("%.*s", LEDGER_PATH_MOST, ledger->libraries[shape->library - 1].path));
    if (!shape->understood)
        return;
    record_set_real(record, "n", (double)shape->n);
    record_set_real(record, "m", (double)shape->m);
    record_set_real(record, "k", (double)shape->k);
    record_set_real(record, "pad", (double)shape->pad);
    /* A float's 0.1 is told as 0.1. */
    char *beta =
        text_format("%.*g", shape->type == 's' || shape->type == 'c' ? 7 : 15, shape->beta);
    record_set_real(record, "beta", strtod(beta, NULL));
    free(beta);
    record_set_text(record, "layout", shape->row_major ? "row" : "col");
    record_give_text(record, "trans", text_format("%c%c", shape->trans_a, shape->trans_b));
    if (!entry->finished)
        return;
    record_set_count(record, "offset", entry->page_offset);
    if (entry->threads > 0)
        record_set_real(record, "threads", (double)entry->threads);
    record_set_text(record, "huge",
                    entry->advised_huge    ? "yes"
                    : entry->advised_small ? "no"
                                           : "system");
}

static void tally_table(json_t *totals, const struct ledger *ledger,
                        const struct ledger_table *table)
{
    for (const struct ledger_entry *entry = table->entries; entry <= &table->entries[LEDGER_SHAPES];
         entry++) {
        if (!entry->calls)
            continue;
        json_t *record = json_pack("{ss}", "routine", "other");
        if (entry->described)
            describe(record, ledger, entry);
        record_set_count(record, "calls", entry->calls);
        if (entry->finished) {
            record_set_real(record, "total_seconds", (double)entry->nanoseconds / 1e9);
            record_set_count(record, "total_faults", entry->faults);
            record_set_count(record, "ambiguous_calls", entry->overlapped);
            record_set_count(record, "huge_samples", entry->huge_samples);
            record_set_real(record, "huge_share",
                            (double)entry->huge_millionths / 1e6 / (double)entry->huge_samples);
            if (!entry->described || entry->shape.understood)
                record_set_count(record, "fresh_calls", entry->fresh);
        }
        tally(totals, record);
    }
}

void shapes_from_ledger(struct plan *plan, const struct ledger *ledger)
{
    json_t *totals = json_object();
    tally_table(totals, ledger, &ledger->measured);
    tally_table(totals, ledger, &ledger->counted);
    add_in_order(plan, totals);
}

struct plan *shapes_merge(struct plan *const *plans, size_t count)
{
    struct plan *merged =
        plan_new(&experiment_trace, json_copy(plans[0]->header), json_copy(plans[0]->settings));
    json_t *totals = json_object();
    for (size_t p = 0; p < count; p++) {
        json_object_set(merged->header, "cut_line", json_object_get(plans[p]->header, "cut_line"));
        for (size_t i = 0; i < plans[p]->count; i++)
            if (plans[p]->cases[i].experiment == &experiment_trace && plans[p]->cases[i].trials)
                tally(totals, table_lone_row(plans[p], i));
    }
    add_in_order(merged, totals);
    for (size_t p = 0; p < count; p++) {
        for (size_t i = 0; i < plans[p]->count; i++) {
            const struct plan_case *run = &plans[p]->cases[i];
            if (run->experiment == &experiment_trace)
                continue;
            json_t *row = table_lone_row(plans[p], i);
            const size_t index =
                plan_add(merged, run->experiment, json_incref(run->axes), NULL, NO_CASE);
            case_record(&merged->cases[index], 0, row);
            json_decref(row);
        }
    }
    return merged;
}

json_t *shape_replay(const json_t *row)
{
    json_t *replay = json_object();
    for (const struct option_spec *const *seen = axes; *seen; seen++) {
        const struct option_spec *axis = option_find(experiment_gemm.axes, (*seen)->name);
        if (!axis || !record_has(row, axis->name))
            continue;
        /* Through the option's own parser, since a file may hold anything. */
        char *text = value_text(json_object_get(row, axis->name));
        struct error unused;
        json_object_set_new(replay, axis->name, option_value(axis, text, &unused));
        free(text);
    }
    if (record_has(replay, "n") && record_has(replay, "m") && record_has(replay, "k") &&
        record_has(replay, "beta"))
        return replay;
    json_decref(replay);
    return NULL;
}

json_t *shape_worst(const json_t *rows)
{
    json_t *worst = NULL;
    double most = -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const double fresh_seconds =
            fmax(0, record_real(row, "total_seconds") * record_real(row, "fresh_calls") /
                        record_real(row, "calls"));
        json_t *replay = fresh_seconds > most ? shape_replay(row) : NULL;
        if (replay) {
            json_decref(worst);
            worst = replay;
            most = fresh_seconds;
        }
    }
    return worst;
}

json_t *shapes_to_replay(const char *path, bool all, struct error *error)
{
    struct plan *plan = saved_read(path, error);
    if (!plan)
        return NULL;
    json_t *shapes = json_array();
    json_t *result = plan->experiment == &experiment_trace ? table_build(plan, false) : NULL;
    const json_t *rows = json_object_get(result, "rows");
    for (size_t i = 0; all && i < json_array_size(rows) && json_array_size(shapes) < REPLAYED_MOST;
         i++)
        json_array_append_new(shapes, shape_replay(json_array_get(rows, i)));
    if (!all)
        json_array_append_new(shapes, shape_worst(rows));
    json_decref(result);
    if (!json_array_size(shapes)) {
        error_set(error, STATUS_USAGE, "--shapes: %s %s", path,
                  plan->experiment == &experiment_trace ? "holds no call whose shape is known"
                                                        : "was not saved by trace");
        json_decref(shapes);
        shapes = NULL;
    }
    plan_free(plan);
    return shapes;
}
