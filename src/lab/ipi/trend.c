/* What the rows of an ipi table show together: the cost of a busy thread, and the crossover. */
#include "lab/ipi/ipi.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <math.h>
#include <stdlib.h>

/* Good rows with a CPU for every thread, by all their axes but the space-separated `across`. */
static json_t *group_rows(const json_t *rows, const char *across)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (!row_is_ok(row) || !record_flag(row, "own_cpus"))
            continue;
        json_t *axes = json_object();
        for (const struct option_spec *const *axis = experiment_ipi.axes; *axis; axis++)
            if (!text_among((*axis)->name, across))
                json_object_set(axes, (*axis)->name, json_object_get(row, (*axis)->name));
        char *key = record_key(axes);
        json_array_append(array_under(groups, key), row);
        free(key);
        json_decref(axes);
    }
    return groups;
}

static void set_slope(const json_t *group)
{
    const size_t count = json_array_size(group);
    double *busy = heap_array(count, sizeof *busy);
    double *us = heap_array(count, sizeof *us);
    for (size_t i = 0; i < count; i++) {
        busy[i] = record_real(json_array_get(group, i), "busy");
        us[i] = record_real(json_array_get(group, i), "us");
    }
    const double each = slope(busy, us, count);
    for (size_t i = 0; i < count; i++)
        record_set_real(json_array_get(group, i), "us_per_busy", each);
    free(us);
    free(busy);
}

/* The row of that method with the most busy threads below a limit, or NULL. */
static const json_t *row_below(const json_t *group, const char *method, double limit)
{
    const json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(group); i++) {
        const json_t *row = json_array_get(group, i);
        if (record_is(row, "method", method) && record_real(row, "busy") < limit &&
            !(record_real(row, "busy") <= record_real(found, "busy")))
            found = row;
    }
    return found;
}

/* From the most threads down, for as long as the multicast is clearly the faster. */
static json_t *find_crossover(const json_t *group, const json_t *machine)
{
    double from = NAN;
    double most = NAN;
    for (const json_t *single = row_below(group, "single", INFINITY);
         record_real(single, "busy") > 0;
         single = row_below(group, "single", record_real(single, "busy"))) {
        const double busy = record_real(single, "busy");
        const json_t *multicast = row_below(group, "membarrier", busy + 1);
        if (record_real(multicast, "busy") != busy)
            continue;
        most = fmax(most, busy);
        if (!(record_real(multicast, "us_high") < record_real(single, "us_low")))
            break;
        from = busy;
    }
    if (!row_below(group, "single", INFINITY) || !row_below(group, "membarrier", INFINITY))
        return NULL;
    /* With one busy thread both send one interrupt, and there is nothing to overtake. */
    const char *reason =
        most >= 2
            ? (isnan(from) ? "the multicast is not shown to be faster at the most threads measured"
                           : NULL)
        : record_real(machine, "cpus_usable") < 3
            ? "this machine has too few CPUs to show one"
            : "it takes --busy of 2 and more, each with a CPU";
    return json_pack("{so so sO}", "busy", value_of_real(reason ? (double)NAN : from), "reason",
                     value_of_text(reason), "row_id", record_get(json_array_get(group, 0), "id"));
}

void ipi_conclude(const struct settings *settings, json_t *result)
{
    const json_t *rows = record_get(result, "rows");
    const char *key;
    json_t *group;
    json_t *groups = group_rows(rows, "busy");
    json_object_foreach (groups, key, group)
        set_slope(group);
    json_decref(groups);

    json_t *crossovers = json_array();
    groups = group_rows(rows, "busy method");
    json_object_foreach (groups, key, group)
        json_array_append_new(crossovers, find_crossover(group, record_get(result, "machine")));
    json_decref(groups);
    record_give(result, "crossovers", crossovers);
    for (size_t i = 0; i < json_array_size(crossovers); i++) {
        const json_t *crossover = json_array_get(crossovers, i);
        char *where = json_array_size(crossovers) > 1
                          ? text_format(" (settings of row %zu)", record_count(crossover, "row_id"))
                          : text_copy("");
        if (record_has(crossover, "busy"))
            table_note(result,
                       "The multicast overtakes single interrupts from %zu busy threads on%s.",
                       record_count(crossover, "busy"), where);
        else
            table_note(result, "No crossover from single interrupts to the multicast%s: %s.", where,
                       record_text(crossover, "reason"));
        free(where);
    }
    if (json_array_size(crossovers))
        table_note(result,
                   "The method single makes a system call for each CPU, where the scheme published "
                   "in 2010 looped inside one, so the crossovers are not comparable. With "
                   "no busy thread it makes no call, and times an empty loop.");
    if (settings->bystander)
        table_note(result, "A slowdown of 1 is none. A bystander takes the place and the CPU of a "
                           "busy thread, so a row needs one that has a CPU to itself.");
}
