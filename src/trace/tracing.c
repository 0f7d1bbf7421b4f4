#include "trace/tracing.h"

#include "base/record.h"
#include "engine/table.h"
#include "experiment/experiments.h"
#include "trace/replay.h"

static json_t *rows_of(const struct plan *plan, const struct experiment *experiment)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < plan->count; i++)
        if (plan->cases[i].experiment == experiment)
            json_array_append_new(rows, table_lone_row(plan, i));
    return rows;
}

/* NaN if no row has a figure. */
static double total(const json_t *rows, const char *key)
{
    double sum = NAN;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (record_has(json_array_get(rows, i), key))
            sum = fmax(0, sum) + record_real(json_array_get(rows, i), key);
    return sum;
}

static json_t *diagnose_command(const json_t *rows)
{
    json_t *worst = replay_worst(rows);
    if (!worst)
        return NULL;
    json_t *implied = json_pack("{ss ss si}", "layout", "row", "trans", "NN", "pad", 0);
    json_t *command = json_pack("[ss]", "gemmfault", "diagnose");
    json_t *arguments = experiment_arguments(&experiment_gemm, worst, implied);
    json_array_extend(command, arguments);
    json_decref(arguments);
    json_decref(implied);
    json_decref(worst);
    return command;
}

/* Concurrent calls count each other's faults; a child that nobody waited for counts in no run. */
static double faults_outside(const struct tracing *tracing, const json_t *shapes)
{
    const double outside = tracing->run_faults - fmax(0, tracing->call_faults);
    return total(shapes, "ambiguous_calls") > 0 || outside < 0 ? (double)NAN : outside;
}

static enum silence explain_silence(const struct tracing *tracing, const json_t *runs)
{
    if (tracing->unobserved)
        return SILENT_UNOBSERVED;
    return tracing->runs && !(total(runs, "programs") > 0) ? SILENT_NOT_LOADED : SILENT_OTHERWISE;
}

struct tracing tracing_of(const struct plan *plan)
{
    json_t *shapes = rows_of(plan, &experiment_trace);
    json_t *runs = rows_of(plan, &experiment_program);
    struct tracing tracing = {
        .plan = plan,
        .runs = json_array_size(runs),
        .run_seconds = total(runs, "seconds"),
        .system_seconds = total(runs, "system_seconds"),
        .run_faults = total(runs, "faults"),
        .calls = fmax(0, total(shapes, "calls")),
        .fresh_calls = total(shapes, "fresh_calls"),
        .call_seconds = total(shapes, "total_seconds"),
        .call_faults = total(shapes, "total_faults"),
    };
    tracing.outside_faults = faults_outside(&tracing, shapes);
    tracing.mostly_resident = tracing.fresh_calls < tracing.calls / 2;
    for (size_t i = 0; !tracing.unobserved && i < plan->count; i++)
        if (record_has(plan->cases[i].facts, "unobserved"))
            tracing.unobserved = record_text(plan->cases[i].facts, "unobserved");
    if (!json_array_size(shapes))
        tracing.silence = explain_silence(&tracing, runs);
    if (!isnan(tracing.call_seconds))
        tracing.diagnose = diagnose_command(shapes);
    json_decref(runs);
    json_decref(shapes);
    return tracing;
}

void tracing_free(struct tracing *tracing)
{
    json_decref(tracing->diagnose);
}
