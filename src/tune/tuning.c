#include "tune/tuning.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "engine/table.h"
#include "tune/candidate.h"
#include "tune/role.h"

#include <stdlib.h>

static struct entrant entrant_of(const struct plan *plan, size_t index)
{
    const char *name = record_text(plan->cases[index].axes, "candidate");
    return (struct entrant){
        .index = index,
        .name = name,
        .prefix = plan_case_settings(plan, index).prefix,
        .seconds = plan_median(plan, index, "seconds").middle,
        .peak_mib = plan_median(plan, index, "peak_rss_mib").middle,
        .speedup = plan_speedup(plan, index, plan->cases[index].baseline),
        .changes_rounding = text_starts(name, THREADS_CANDIDATE),
    };
}

static double seconds_of(const void *entrant)
{
    return ((const struct entrant *)entrant)->seconds;
}

static enum tuning_outcome decide(const struct plan *plan, struct tuning *tuning)
{
    const size_t leader = tune_role_find(plan, TUNE_CONFIRM);
    const size_t plain = tune_role_find(plan, leader == NO_CASE ? TUNE_PLAIN : TUNE_PLAIN_AGAIN);
    if (plain != NO_CASE && (tuning->reason = case_failure(&plan->cases[plain])))
        return TUNING_STOPPED;
    if (leader == NO_CASE)
        return TUNING_NO_LEADER;
    tuning->leader = entrant_of(plan, leader);
    tuning->plain_peak_mib = plan_median(plan, plain, "peak_rss_mib").middle;
    if ((tuning->reason = case_failure(&plan->cases[leader])))
        return TUNING_LEADER_FAILED;
    return verdict_of(tuning->leader.speedup, plan_margin(plan)) == VERDICT_FASTER
               ? TUNING_BEST
               : TUNING_UNCONFIRMED;
}

struct tuning tuning_of(const struct plan *plan)
{
    struct tuning tuning = {.ranked = heap_array(plan->count, sizeof *tuning.ranked),
                            .program = record_get(plan->header, "program")};
    for (size_t i = 0; i < plan->count; i++)
        if (tune_role_is(&plan->cases[i], TUNE_PLAIN) ||
            tune_role_is(&plan->cases[i], TUNE_CANDIDATE))
            tuning.ranked[tuning.count++] = entrant_of(plan, i);
    sort_by(tuning.ranked, tuning.count, sizeof *tuning.ranked, seconds_of, ASCENDING);
    tuning.outcome = decide(plan, &tuning);
    return tuning;
}

void tuning_free(struct tuning *tuning)
{
    free(tuning->ranked);
}

static json_t *best_record(const struct tuning *tuning)
{
    const struct entrant *leader = &tuning->leader;
    json_t *best = json_pack("{ss sO?}", "candidate", leader->name, "command", leader->prefix);
    row_set_interval(best, "speedup", leader->speedup);
    record_set_real(best, "peak_rss_mib", leader->peak_mib);
    record_set_real(best, "plain_peak_rss_mib", tuning->plain_peak_mib);
    return best;
}

void tuning_write(const struct tuning *tuning, const struct plan *plan, json_t *result)
{
    const json_t *rows = record_get(result, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *prefix = plan_case_settings(plan, i).prefix;
        json_object_set(json_array_get(rows, i), "command", prefix ? prefix : json_null());
    }
    record_give(result, "best", tuning->outcome == TUNING_BEST ? best_record(tuning) : json_null());
}
