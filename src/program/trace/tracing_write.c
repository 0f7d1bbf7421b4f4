/* A trace's conclusion as scripts read it. See docs/format.md. */
#include "program/trace/tracing.h"

#include "base/record.h"
#include "engine/saved.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "program/run/run.h"

#include <string.h>

json_t *tracing_columns(const char *table)
{
    static const char *const tables[][2] = {
        {"sites", "file line function object startup blocks bytes_min bytes_max faulted_bytes "
                  "refaulted_bytes huge_share cost_seconds row_ids source language call package "
                  "caller advice"},
        {"ranks", "rank host seconds faults cost_seconds"},
        {"processes", "pid rank parent name start_seconds end_seconds user_seconds system_seconds "
                      "faults faulted_bytes refaulted_bytes peak_bytes"},
        {"regions", "name entries seconds faulted_bytes refaulted_bytes cost_seconds verdict"},
        {"timeline", TIMELINE_COLUMNS}};
    for (size_t i = 0; i < LENGTH(tables); i++)
        if (strcmp(table, tables[i][0]) == 0)
            return value_of_spaced(tables[i][1]);
    return value_of_spaced(
        "id routine n m k type beta layout trans pad offset threads huge blas batch square uplo "
        "total_seconds total_seconds_low total_seconds_high calls fresh_calls total_faults "
        "ambiguous_calls huge_samples huge_share caller output_site trials baseline_id speedup "
        "speedup_low speedup_high verdict status reason");
}

static void set_if_known(json_t *record, const char *key, const char *text)
{
    record_set_text(record, key, *text ? text : NULL);
}

static json_t *place_record(const struct frame *frame)
{
    json_t *record = json_object();
    set_if_known(record, "file", frame ? frame->file : "");
    record_set_real(record, "line", frame ? frame->line : (double)NAN);
    set_if_known(record, "function", frame ? frame->function : "");
    set_if_known(record, "object", frame ? frame->object : "");
    return record;
}

json_t *site_record(const struct site *site)
{
    json_t *record = place_record(site->frame);
    record_set_flag(record, "startup", site->costliest->is_startup);
    record_set_real(record, "blocks", round(site->blocks));
    record_set_real(record, "bytes_min", site->bytes_min);
    record_set_real(record, "bytes_max", site->bytes_max);
    record_set_real(record, "faulted_bytes", site->faulted_bytes);
    record_set_real(record, "refaulted_bytes", site->refaulted_bytes);
    record_set_real(record, "huge_share", site->huge_bytes / site->faulted_bytes);
    record_set_real(record, "cost_seconds", site->seconds);
    record_give(record, "row_ids", json_incref(site->row_ids));
    set_if_known(record, "source", site->frame ? site->frame->source : "");
    set_if_known(record, "language", site->frame ? frame_language(site->frame) : "");
    set_if_known(record, "call", site->calls->origin.call);
    set_if_known(record, "package", site->calls->origin.package.text);
    record_give_text(record, "caller", site->caller ? site_text(site->caller) : NULL);
    record_set_text(record, "advice", site->advice);
    json_t *stack = json_array();
    const struct call_stack *frames = site->costliest->sample->stack;
    for (size_t i = 0; i < frames->depth; i++)
        json_array_append_new(stack, place_record(frames->frames[i]));
    record_give(record, "stack", stack);
    return record;
}

static json_t *region_records(const struct tracing *tracing)
{
    json_t *records = json_array();
    for (size_t i = 0; i < tracing->region_count; i++) {
        const struct region_cost *region = &tracing->regions[i];
        json_t *record = json_pack("{ss}", "name", region->name);
        record_set_real(record, "entries", region->entries);
        record_set_real(record, "seconds", region->run_seconds);
        record_set_real(record, "faulted_bytes", region->faulted_bytes);
        record_set_real(record, "refaulted_bytes", region->refaulted_bytes);
        record_set_real(record, "cost_seconds", region->seconds);
        record_set_text(record, "verdict", trace_verdict_name(region->verdict));
        json_array_append_new(records, record);
    }
    return records;
}

static json_t *rank_record(const struct run_cost *cost)
{
    json_t *record = json_object();
    record_set_real(record, "rank", cost->run->rank);
    record_set_text(record, "host", cost->run->host);
    record_set_real(record, "seconds", cost->run_seconds);
    record_set_real(record, "faults", cost->faults);
    record_set_real(record, "cost_seconds", cost->seconds);
    return record;
}

static json_t *process_record(const struct traced_run *run, const struct traced_process *process)
{
    json_t *record = json_object();
    record_set_real(record, "rank", run->rank);
    record_set_real(record, "pid", process->pid);
    record_set_real(record, "parent", process->parent);
    set_if_known(record, "name", process->name);
    record_set_real(record, "start_seconds", process->start_seconds);
    record_set_real(record, "end_seconds", process->end_seconds);
    record_set_real(record, "user_seconds", process->user_seconds);
    record_set_real(record, "system_seconds", process->system_seconds);
    record_set_real(record, "faults", process->faults);
    record_set_real(record, "faulted_bytes", process->faulted_bytes);
    record_set_real(record, "refaulted_bytes", process->refaulted_bytes);
    record_set_real(record, "peak_bytes", process->peak_bytes);
    return record;
}

/* A whole run, as tune has its rows. */
static void add_control(json_t *result, const struct traced_run *run)
{
    const struct tick counts = period_counts(run, WHOLE_RUN);
    json_t *sample = json_object();
    record_set_real(sample, "seconds", counts.seconds);
    record_set_real(sample, "user_seconds", counts.user_seconds);
    record_set_real(sample, "system_seconds", counts.system_seconds);
    record_set_real(sample, "faults", counts.faults);
    record_set_real(sample, "peak_rss_mib", counts.peak_bytes / 0x1p20);
    record_set_real(sample, "programs", run->programs);
    set_if_known(sample, "unobserved", run->unobserved);
    set_if_known(sample, "failure", run->failure);
    if (run->under_fix)
        record_set_flag(sample, "under_fix", true);
    struct plan *plan = plan_new(&experiment_program, json_object(), json_object());
    plan_add(plan, &experiment_program, json_pack("{ss}", "candidate", "traced"), NO_CASE);
    case_record(plan->cases, 0, sample);
    json_t *row = table_row(plan, 0, true, result);
    json_t *controls = record_get(result, "controls");
    record_set_count(row, "id",
                     json_array_size(record_get(result, "rows")) + json_array_size(controls) + 1);
    record_set_text(row, "experiment", experiment_program.name);
    json_array_append_new(controls, row);
    plan_free(plan);
    json_decref(sample);
}

static json_t *summary_record(const struct tracing *tracing)
{
    const struct run_cost *sum = &tracing->sum;
    const struct calls *calls = &tracing->calls;
    const char *unseen = "";
    double whole_seconds = 0;
    for (size_t i = 0; i < tracing->runs; i++) {
        const struct traced_run *run = tracing->costs[i].run;
        unseen = strlen(run->unseen_routines) > strlen(unseen) ? run->unseen_routines : unseen;
        whole_seconds += run_last_tick(run)->seconds;
    }
    json_t *summary = json_pack("{ss? sO?}", "verdict", trace_verdict_name(tracing->verdict),
                                "next", tracing->next);
    record_set_real(summary, "cost_seconds", sum->seconds);
    record_set_real(summary, "refault_share", sum->refault_seconds / sum->seconds);
    record_set_real(summary, "startup_share", sum->startup_seconds / sum->seconds);
    record_set_real(summary, "explained_share", sum->explained_seconds / sum->seconds);
    record_set_real(summary, "unexplained_share", sum->unexplained_seconds / sum->seconds);
    row_set_interval(summary, "saving_seconds", tracing->saving);
    record_set_real(summary, "saving_low_seconds", tracing->saving.low);
    record_set_real(summary, "saving_high_seconds", tracing->saving.high);
    record_set_flag(summary, "complete", tracing->is_complete);
    record_set_text(summary, "allocator", tracing->allocator ? tracing->allocator->name : NULL);
    record_set_real(summary, "faulted_bytes", sum->faulted_bytes);
    record_set_real(summary, "refaulted_bytes", sum->refaulted_bytes);
    record_set_real(summary, "busy_seconds", sum->busy_seconds);
    record_set_real(summary, "setup_seconds", tracing->setup_seconds);
    record_set_real(summary, "major_faults", sum->major_faults);
    record_set_real(summary, "file_seconds",
                    isnan(sum->major_faults) ? (double)NAN : sum->file_seconds);
    record_set_count(summary, "runs", tracing->runs);
    record_set_real(summary, "job_seconds", tracing->job_seconds);
    record_set_real(summary, "run_seconds", sum->run_seconds);
    record_set_real(summary, "system_seconds", sum->system_seconds);
    record_set_real(summary, "run_faults", sum->faults);
    record_set_real(summary, "calls", calls->count);
    record_set_real(summary, "fresh_calls", calls->fresh);
    record_set_real(summary, "call_seconds", calls->seconds);
    record_set_real(summary, "call_faults", calls->faults);
    record_set_real(summary, "call_share", calls->seconds / whole_seconds);
    record_set_real(summary, "outside_faults", tracing->outside_faults);
    json_object_update_new(summary,
                           json_pack("{sO? so?}", "diagnose", tracing->diagnose, "unseen_routines",
                                     *unseen ? value_of_spaced(unseen) : NULL));
    return summary;
}

/* A row keeps the first name that it gets. */
static void name_row(const json_t *rows, size_t id, const char *key, const struct frame *frame)
{
    json_t *row = json_array_get(rows, id - 1);
    if (row && frame && !record_has(row, key))
        record_give_text(row, key, site_text(frame));
}

static void tie_rows(const struct tracing *tracing, const json_t *rows)
{
    for (size_t i = 0; i < tracing->site_count; i++) {
        const struct site *site = &tracing->sites[i];
        for (size_t j = 0; j < json_array_size(site->row_ids); j++)
            name_row(rows, (size_t)json_integer_value(json_array_get(site->row_ids, j)),
                     "output_site", site->frame);
    }
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        for (size_t i = 0; cost->count && i < cost->run->link_count; i++) {
            const struct shape_link *link = &cost->run->links[i];
            const struct stack_cost *stack = &cost->stacks[link->sample];
            if (stack_is(stack, "call"))
                name_row(rows, tracing->calls.row_ids[link->shape->id], "caller",
                         site_frame(stack->sample->stack));
        }
    }
}

static void warn_of_row(const json_t *row, json_t *result)
{
    if (record_real(row, "ambiguous_calls") > 0)
        warn(result, WARNING_CONCURRENT_CALLS, row,
             "calls ran at the same time in one process and counted each other's faults, so "
             "total_faults is ambiguous and may be too high");
    if (record_is(row, "routine", "other"))
        warn(result, WARNING_SHAPES_OVERFLOW, row,
             "there were too many shapes to keep apart; the rest are summed under 'other'");
    else if (!record_has(row, "n"))
        warn(result, WARNING_UNKNOWN_WIDTH, row,
             "the width of the integers of %s could not be established, so its calls are timed "
             "but their shapes are not read",
             record_text(row, "blas"));
}

static void warn_of_run(const struct tracing *tracing, const struct run_cost *cost, json_t *result)
{
    const struct traced_run *run = cost->run;
    if (*run->unobserved)
        warn(result, WARNING_UNOBSERVED, NULL, "%s", run->unobserved);
    if (*run->unobserved && tracing->calls.count == 0)
        warn(result, WARNING_NO_CALLS, NULL, "no call was seen, perhaps for that reason");
    else if (!run->watched && !(run->programs > 0))
        warn(result, WARNING_NO_CALLS, NULL,
             "no call and no allocation was seen: the program did not load the preloaded "
             "libraries. It is probably linked statically, set-user-ID, or built for another libc");
    if (run->damaged)
        warn(result, WARNING_INCOMPLETE, NULL,
             "the record of sites or prices is missing or damaged in part, so there is no verdict");
    else if (!run->ended || tracing->profile->is_cut)
        warn(
            result, WARNING_INCOMPLETE, NULL,
            "the record has no end: the program is still running, gemmfault was killed with it, or "
            "the file was cut. This covers the time until then");
    if (run->abstainers > 0)
        warn(result, WARNING_SITES_INCOMPLETE, NULL,
             "the allocations of a process were not followed, as under a sanitizer, so its faults "
             "are unexplained");
    if (cost->unsettled && run->ended && !tracing->profile->is_cut)
        warn(result, WARNING_SITES_INCOMPLETE, NULL,
             "a process was killed or replaced with blocks in use, whose faults are inferred from "
             "the count for the whole run");
    if (run->lost_regions)
        warn(result, WARNING_SITES_INCOMPLETE, NULL,
             "some regions are left out, since there were too many names, or too many were open at "
             "once");
    if (*run->unresolved)
        warn(result, WARNING_SITES_INCOMPLETE, NULL, "native frames have no names, because %s",
             run->unresolved);
}

json_t *tracing_result(const struct tracing *tracing)
{
    const struct profile *profile = tracing->profile;
    json_t *result =
        json_pack("{si ss}", "format_version", FORMAT_VERSION, "experiment", PROFILE_NAME);
    json_object_update(result, profile->header);
    json_t *rows = tracing->calls.rows;
    json_object_update_new(result, json_pack("{s[] sO s[] so s[] s[] s[] so}", "warnings", "rows",
                                             rows, "controls", "summary", summary_record(tracing),
                                             "sites", "ranks", "processes", "timeline",
                                             timeline_of(profile, tracing->period)));
    record_give(result, "regions", region_records(tracing));
    if (profile->cut_line)
        table_warn_of_cut(result, profile->cut_line);
    for (size_t i = 0; i < json_array_size(rows); i++)
        warn_of_row(json_array_get(rows, i), result);
    for (size_t i = 0; i < tracing->site_count; i++)
        json_array_append_new(record_get(result, "sites"), site_record(&tracing->sites[i]));
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        add_control(result, cost->run);
        json_array_append_new(record_get(result, "ranks"), rank_record(cost));
        for (size_t i = 0; i < cost->run->process_count; i++)
            json_array_append_new(record_get(result, "processes"),
                                  process_record(cost->run, &cost->run->processes[i]));
        warn_of_run(tracing, cost, result);
    }
    tie_rows(tracing, rows);
    return result;
}
