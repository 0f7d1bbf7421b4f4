#include "program/trace/tracing.h"

#include "base/record.h"
#include "blas/shape.h"
#include "engine/table.h"
#include "program/profile/profile.h"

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
static void add_repeats(struct call_faults *repeats, const json_t *row, const json_t *machine)
{
    const struct shape shape = shape_of(row);
    if (!record_has(row, "n") || record_real(row, "ambiguous_calls") > 0)
        return;
    const double page = record_real(machine, "page_bytes");
    const double huge_page = fmax(page, record_real(machine, "thp_bytes"));
    const double bytes = shape_output_extent(&shape) * fmax(1, record_real(row, "batch"));
    const double huge_share = fmax(0, record_real(row, "huge_share"));
    const double small = bytes * (1 - huge_share) / page + 1;
    const double huge = bytes * huge_share / huge_page;
    const double fresh = record_real(row, "fresh_calls");
    /* More than this is the faults of something else, such as the library's own buffers. */
    const double most = fresh * (small + huge) * fmax(1, record_real(row, "threads"));
    const double excess =
        fmax(0, fmin(most, record_real(row, "total_faults") - fresh * (small + huge)));
    repeats->repeated_small += fmax(0, excess * small / (small + huge));
    if (shape.beta != 0) {
        const double reads = fmax(0, fmin(fresh * small, excess * small / (small + huge)));
        repeats->read_first += reads;
        repeats->read_by_threads += record_real(row, "threads") > 1 ? reads : 0;
    }
    repeats->repeated_huge += fmax(0, excess * huge / (small + huge));
}

struct calls calls_of(const struct plan *plan)
{
    json_t *rows = json_array();
    struct calls calls = {0};
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->cases[i].experiment != &experiment_trace)
            continue;
        json_t *row = table_lone_row(plan, i);
        add_repeats(&calls.repeats, row, plan_machine(plan));
        if (!record_has(row, "total_seconds"))
            calls.tiny += fmax(0, record_real(row, "calls"));
        json_array_append_new(rows, row);
    }
    calls.count = fmax(0, total(rows, "calls"));
    calls.fresh = total(rows, "fresh_calls");
    calls.seconds = total(rows, "total_seconds");
    calls.faults = total(rows, "total_faults");
    calls.ambiguous = total(rows, "ambiguous_calls") > 0;
    calls.worst = isnan(calls.seconds) ? NULL : json_incref(calls_worst(rows));
    json_decref(rows);
    return calls;
}

bool calls_read_with_threads(const struct plan *plan)
{
    enum { PAGES_LEAST = 4096 };
    const struct calls calls = calls_of(plan);
    json_decref(calls.worst);
    return calls.repeats.read_by_threads >= PAGES_LEAST;
}
