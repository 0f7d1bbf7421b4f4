#include "program/trace/tracing.h"

#include "base/record.h"
#include "base/sort.h"
#include "blas/shape.h"

#include <stdlib.h>

/* NaN if no row has a figure. */
static double total(const json_t *rows, const char *key)
{
    double sum = NAN;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (record_has(json_array_get(rows, i), key))
            sum = fmax(0, sum) + record_real(json_array_get(rows, i), key);
    return sum;
}

static bool has_whole_shape(const json_t *row)
{
    const struct shape shape = shape_of(row);
    return shape.n && shape.m && shape.k && (shape.n | shape.m | shape.k) <= INT32_MAX &&
           record_has(row, "beta");
}

json_t *calls_worst(const json_t *rows)
{
    json_t *worst = NULL;
    double most = -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const double fresh_seconds =
            fmax(0, record_real(row, "total_seconds") * record_real(row, "fresh_calls") /
                        record_real(row, "calls"));
        if (fresh_seconds > most && has_whole_shape(row)) {
            worst = row;
            most = fresh_seconds;
        }
    }
    return worst;
}

/* Threads that race for a page, or a read before the write, fault it more than once. */
static void add_repeats(struct call_faults *repeats, const struct call_counts *call,
                        const struct traced_run *run, double share)
{
    const struct shape shape = shape_of(call->shape->axes);
    if (!record_has(call->shape->axes, "n") || !(call->calls > 0) || call->ambiguous_calls > 0)
        return;
    const double huge_page = fmax(run->page_bytes, run->thp_bytes);
    const double bytes =
        shape_output_extent(&shape) * fmax(1, record_real(call->shape->axes, "batch"));
    const double huge_share = fmax(0, call->huge_share);
    const double small = bytes * (1 - huge_share) / run->page_bytes + 1;
    const double huge = bytes * huge_share / huge_page;
    const double fresh = share * call->fresh_calls;
    /* More than this is the faults of something else, such as the library's own buffers. */
    const double most = fresh * (small + huge) * fmax(1, call->threads);
    const double excess = fmax(0, fmin(most, share * call->total_faults - fresh * (small + huge)));
    repeats->repeated_small += fmax(0, excess * small / (small + huge));
    if (shape.beta != 0) {
        const double reads = fmax(0, fmin(fresh * small, excess * small / (small + huge)));
        repeats->read_first += reads;
        repeats->read_by_threads += call->threads > 1 ? reads : 0;
    }
    repeats->repeated_huge += fmax(0, excess * huge / (small + huge));
}

struct call_faults call_faults_of(const struct traced_run *run, double share)
{
    struct call_faults repeats = {0};
    for (size_t i = 0; i < run->call_count; i++)
        add_repeats(&repeats, &run->calls[i], run, share);
    return repeats;
}

bool calls_read_with_threads(const struct traced_run *run)
{
    enum { PAGES_LEAST = 4096 };
    return call_faults_of(run, 1).read_by_threads >= PAGES_LEAST;
}

static int costlier(const void *left, const void *right)
{
    const struct call_counts *first = left;
    const struct call_counts *second = right;
    static const char *const keys[] = {"n", "m", "k"};
    int order = sort_order(first->total_seconds, second->total_seconds, DESCENDING);
    order = order ? order : sort_order(round(first->calls), round(second->calls), DESCENDING);
    for (size_t i = 0; !order && i < LENGTH(keys); i++)
        order = sort_order(record_real(first->shape->axes, keys[i]),
                           record_real(second->shape->axes, keys[i]), DESCENDING);
    return order ? order
                 : sort_order((double)first->shape->id, (double)second->shape->id, ASCENDING);
}

/* A row has the keys of any table's, with one trial. */
static json_t *row_of(const struct call_counts *sum, size_t id, json_t *blank)
{
    json_t *sample = json_pack("{si}", "round", 0);
    record_set_real(sample, "total_seconds", sum->total_seconds);
    record_set_real(sample, "calls", round(sum->calls));
    record_set_real(sample, "fresh_calls", round(sum->fresh_calls));
    record_set_real(sample, "total_faults", round(sum->total_faults));
    record_set_real(sample, "ambiguous_calls", round(sum->ambiguous_calls));
    record_set_real(sample, "huge_samples", round(sum->huge_samples));
    record_set_real(sample, "huge_share", sum->huge_share);
    json_t *row = json_copy(blank);
    json_object_update_existing(row, sum->shape->axes);
    json_object_update_existing(row, sample);
    record_set_count(row, "id", id);
    record_set_real(row, "offset", sum->offset);
    record_set_real(row, "threads", sum->threads);
    record_set_text(row, "huge", *sum->huge ? sum->huge : NULL);
    json_object_update_new(
        row, json_pack("{si ss s[o]}", "trials", 1, "status", "ok", "samples", sample));
    return row;
}

struct calls calls_of(const struct profile *profile)
{
    struct call_counts *sums = heap_array(profile->shape_count, sizeof *sums);
    for (size_t i = 0; i < profile->run_count; i++)
        for (size_t j = 0; j < profile->runs[i]->call_count; j++)
            if (profile->runs[i]->calls[j].calls > 0)
                call_counts_add(&sums[profile->runs[i]->calls[j].shape->id - 1],
                                &profile->runs[i]->calls[j]);
    size_t count = 0;
    for (size_t i = 0; i < profile->shape_count; i++)
        if (sums[i].shape)
            sums[count++] = sums[i];
    qsort(sums, count, sizeof *sums, costlier);
    struct calls calls = {.rows = json_array(),
                          .row_ids = heap_array(profile->shape_count + 1, sizeof(size_t))};
    json_t *columns = tracing_columns("calls");
    json_t *blank = json_object();
    for (size_t i = 0; i < json_array_size(columns); i++)
        json_object_set_new(blank, array_text(columns, i), json_null());
    for (size_t i = 0; i < count; i++) {
        calls.row_ids[sums[i].shape->id] = i + 1;
        json_array_append_new(calls.rows, row_of(&sums[i], i + 1, blank));
        calls.tiny += isnan(sums[i].total_seconds) ? round(sums[i].calls) : 0;
    }
    json_decref(blank);
    json_decref(columns);
    free(sums);
    calls.count = fmax(0, total(calls.rows, "calls"));
    calls.fresh = total(calls.rows, "fresh_calls");
    calls.seconds = total(calls.rows, "total_seconds");
    calls.faults = total(calls.rows, "total_faults");
    calls.ambiguous = total(calls.rows, "ambiguous_calls") > 0;
    calls.worst = isnan(calls.seconds) ? NULL : calls_worst(calls.rows);
    return calls;
}

void calls_free(struct calls *calls)
{
    json_decref(calls->rows);
    free(calls->row_ids);
}
