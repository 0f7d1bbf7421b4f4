/* A trace's conclusion as scripts read it. See docs/format.md. */
#include "program/trace/tracing.h"

#include "base/record.h"
#include "engine/table.h"
#include "engine/warning.h"

#include <string.h>

json_t *tracing_columns(const char *table)
{
    if (strcmp(table, "sites") == 0)
        return value_of_spaced("file line function object startup blocks bytes_min bytes_max "
                               "faulted_bytes refaulted_bytes huge_share cost_seconds row_ids");
    return strcmp(table, "ranks") == 0 ? value_of_spaced("rank host seconds faults cost_seconds")
                                       : NULL;
}

static json_t *place_record(const json_t *frame)
{
    return json_pack("{sO? sO? sO? sO?}", "file", record_get(frame, "file"), "line",
                     record_get(frame, "line"), "function", record_get(frame, "function"), "object",
                     record_get(frame, "object"));
}

static json_t *site_record(const struct site *site)
{
    json_t *record = place_record(site->frame);
    record_set_flag(record, "startup", site->is_startup);
    record_set_real(record, "blocks", site->blocks);
    record_set_real(record, "bytes_min", site->bytes_min);
    record_set_real(record, "bytes_max", site->bytes_max);
    record_set_real(record, "faulted_bytes", site->faulted_bytes);
    record_set_real(record, "refaulted_bytes", site->refaulted_bytes);
    record_set_real(record, "huge_share", site->huge_bytes / site->faulted_bytes);
    record_set_real(record, "cost_seconds", site->seconds);
    record_give(record, "row_ids", json_incref(site->row_ids));
    json_t *stack = json_array();
    for (size_t i = 0; i < json_array_size(site->stack); i++)
        json_array_append_new(stack, place_record(json_array_get(site->stack, i)));
    record_give(record, "stack", stack);
    return record;
}

static json_t *rank_record(const struct run_cost *cost)
{
    json_t *record = json_object();
    record_set_real(record, "rank", cost->rank);
    record_set_text(record, "host", cost->host);
    record_set_real(record, "seconds", cost->run_seconds);
    record_set_real(record, "faults", cost->faults);
    record_set_real(record, "cost_seconds", cost->seconds);
    return record;
}

static json_t *summary_record(const struct tracing *tracing)
{
    const struct run_cost *sum = &tracing->sum;
    const struct calls *calls = &tracing->calls;
    json_t *summary = json_pack("{ss? sO?}", "verdict", trace_verdict_name(tracing->verdict),
                                "next", tracing->next);
    record_set_real(summary, "cost_seconds", sum->seconds);
    record_set_real(summary, "refault_share", sum->refault_seconds / sum->seconds);
    record_set_real(summary, "startup_share", sum->startup_seconds / sum->seconds);
    record_set_real(summary, "explained_share", sum->explained_seconds / sum->seconds);
    record_set_real(summary, "unexplained_share", sum->unexplained_seconds / sum->seconds);
    row_set_interval(summary, "saving_seconds", tracing->saving);
    record_set_count(summary, "runs", tracing->runs);
    record_set_real(summary, "job_seconds", tracing->job_seconds);
    record_set_real(summary, "run_seconds", sum->run_seconds);
    record_set_real(summary, "system_seconds", sum->system_seconds);
    record_set_real(summary, "run_faults", sum->faults);
    record_set_real(summary, "calls", calls->count);
    record_set_real(summary, "fresh_calls", calls->fresh);
    record_set_real(summary, "call_seconds", calls->seconds);
    record_set_real(summary, "call_faults", calls->faults);
    record_set_real(summary, "call_share", calls->seconds / sum->run_seconds);
    record_set_real(summary, "outside_faults", tracing->outside_faults);
    json_object_update_new(summary, json_pack("{sO? sO?}", "diagnose", tracing->diagnose,
                                              "unseen_routines", sum->unseen_routines));
    return summary;
}

/* A row keeps the first name that it gets. */
static void name_rows(const json_t *rows, const json_t *ids, const char *key, const json_t *frame)
{
    for (size_t i = 0; frame && i < json_array_size(ids); i++) {
        json_t *row = json_array_get(rows, (size_t)json_integer_value(json_array_get(ids, i)) - 1);
        if (row && !record_has(row, key))
            record_give_text(row, key, site_text(frame));
    }
}

static void tie_rows(const struct tracing *tracing, const json_t *rows)
{
    for (size_t i = 0; i < tracing->site_count; i++)
        name_rows(rows, tracing->sites[i].row_ids, "output_site", tracing->sites[i].frame);
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++)
        for (size_t i = 0; i < cost->count; i++)
            if (cost->stacks[i].is_call)
                name_rows(rows, cost->stacks[i].row_ids, "caller",
                          site_frame(cost->stacks[i].frames));
}

static void give_warnings(const struct tracing *tracing, json_t *result)
{
    const struct run_cost *sum = &tracing->sum;
    if (tracing->unobserved)
        warn(result, WARNING_UNOBSERVED, NULL, "%s", tracing->unobserved);
    if (tracing->unobserved && tracing->calls.count == 0)
        warn(result, WARNING_NO_CALLS, NULL, "no call was seen, perhaps for that reason");
    else if (tracing->not_loaded)
        warn(result, WARNING_NO_CALLS, NULL,
             "no call and no allocation was seen: the program did not load the preloaded "
             "libraries. It is probably linked statically, set-user-ID, or built for another libc");
    if (sum->is_damaged)
        warn(result, WARNING_INCOMPLETE, NULL,
             "the record of sites or prices is missing or damaged in part, so there is no verdict");
    if (sum->partly_observed)
        warn(result, WARNING_SITES_INCOMPLETE, NULL,
             "the allocations of a process were not followed, as under a sanitizer, so its faults "
             "are unexplained");
    if (sum->unsettled)
        warn(result, WARNING_SITES_INCOMPLETE, NULL,
             "a process was killed or replaced with blocks in use, whose faults are inferred from "
             "the count for the whole run");
    if (sum->unresolved)
        warn(result, WARNING_SITES_INCOMPLETE, NULL, "native frames have no names, because %s",
             sum->unresolved);
}

void tracing_write(const struct tracing *tracing, json_t *result)
{
    json_t *sites = json_array();
    for (size_t i = 0; i < tracing->site_count; i++)
        json_array_append_new(sites, site_record(&tracing->sites[i]));
    json_t *ranks = json_array();
    for (size_t i = 0; i < tracing->runs; i++)
        json_array_append_new(ranks, rank_record(&tracing->costs[i]));
    record_give(result, "summary", summary_record(tracing));
    record_give(result, "sites", sites);
    record_give(result, "ranks", ranks);
    tie_rows(tracing, record_get(result, "rows"));
    give_warnings(tracing, result);
}
