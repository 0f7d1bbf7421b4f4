/* A tuning as scripts read it. See docs/format.md. */
#include "program/tune/tuning.h"

#include "base/record.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "program/tune/candidate.h"

static json_t *choice_record(const struct tuning *tuning, const struct entrant *entrant)
{
    const struct settings treatment = plan_case_settings(tuning->plan, entrant->index);
    const struct entrant plain = standing_plain(tuning->plan, entrant->index);
    json_t *record = json_pack("{ss sO? so?}", "candidate", entrant->name, "command",
                               treatment.prefix, "batch_script", treatment_script(&treatment));
    row_set_interval(record, "speedup", entrant->speedup);
    record_set_count(record, "runs", entrant->runs);
    record_set_real(record, "peak_rss_mib", entrant->peak_mib);
    record_set_real(record, "plain_peak_rss_mib", plain.peak_mib);
    record_set_real(record, "faults", entrant->faults);
    record_set_real(record, "plain_faults", plain.faults);
    return record;
}

static void complete_rows(const struct plan *plan, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const size_t index = record_count(row, "id") - 1;
        json_t *prefix = plan_case_settings(plan, index).prefix;
        record_give(row, "command", prefix ? json_incref(prefix) : json_null());
        if (plan->cases[index].status == STATUS_OK && !plan->cases[index].trials) {
            record_set_text(row, "status", "unsupported");
            record_set_text(row, "reason", "it was not needed, or the limits left no run for it");
        } else if (plan->cases[index].status == STATUS_OK && outputs_failure(plan, index)) {
            record_set_text(row, "status", "failed");
            record_set_text(row, "reason", outputs_failure(plan, index));
            row_set_speedup(row, record_count(row, "baseline_id"), INTERVAL_UNKNOWN, 0);
        }
        if (record_has(row, "outputs")) {
            json_t *outputs = json_copy(record_get(row, "outputs"));
            json_object_del(outputs, "parts");
            record_give(row, "outputs", outputs);
        }
    }
}

void tuning_write(const struct tuning *tuning, json_t *result)
{
    complete_rows(tuning->plan, record_get(result, "rows"));
    record_give(result, "best",
                tuning->outcome == TUNING_BEST ? choice_record(tuning, &tuning->leader)
                                               : json_null());
    record_give(result, "likely",
                tuning->outcome == TUNING_LIKELY ? choice_record(tuning, &tuning->leader)
                                                 : json_null());
    json_t *others = json_array();
    for (size_t i = 0; i < tuning->runner_up_count; i++)
        json_array_append_new(others, choice_record(tuning, &tuning->runners_up[i]));
    record_give(result, "runners_up", others);
    record_give(result, "needs_check",
                tuning->unverified.index != NO_CASE ? choice_record(tuning, &tuning->unverified)
                                                    : json_null());
    record_set_flag(result, "verified", outputs_are_assured(tuning->plan));
    record_set_count(result, "runs", tuning->runs);
    if (tuning->multiplies_memory)
        warn(result, WARNING_MORE_MEMORY, NULL,
             "%s takes %.1f times the plain run's peak of memory: %.0f MiB against %.0f",
             tuning->leader.name, tuning->leader.peak_mib / tuning->plain.peak_mib,
             tuning->leader.peak_mib, tuning->plain.peak_mib);
}
