#include "survey/survey.h"

#include "base/record.h"
#include "diagnose/finding.h"
#include "engine/table.h"

/* Less than this is no sign of the published effect, which was 3.4. */
#define GAIN_LEAST 1.2

static struct race_point point_of(const struct plan *plan)
{
    struct evidence evidence = evidence_gather(plan);
    const struct reading *given = evidence.of[ROLE_GIVEN];
    const struct race_point point = {
        .threads = given->threads,
        .ms = given->ms,
        .faults_per_huge_page =
            given->huge_share > 0.99
                ? (given->faults - evidence_background(&evidence)) / reading_first_touches(given)
                : (double)NAN,
        .races = finding_holds(&finding_page_race, &evidence),
        .memset_speedup = evidence.of[ROLE_MEMSET]->speedup,
        .prefault_speedup = evidence_prefaulted(&evidence)->speedup,
    };
    evidence_free(&evidence);
    return point;
}

/* A memset also brings the output into a cache, and a prefault by threads only avoids the race. */
static enum race_verdict judge_race(const struct race_point *point)
{
    if (isnan(point->faults_per_huge_page) || isnan(point->memset_speedup.low))
        return RACE_UNKNOWN;
    if (!(point->memset_speedup.low > 1 && point->memset_speedup.middle > GAIN_LEAST))
        return RACE_NO_GAIN;
    if (!point->races)
        return RACE_ABSENT;
    const double share =
        (1 - 1 / point->prefault_speedup.middle) / (1 - 1 / point->memset_speedup.middle);
    return point->prefault_speedup.low > 1 && share >= 0.75 ? RACE_ACCOUNTS : RACE_FALLS_SHORT;
}

static void add_target(struct survey *survey, const json_t *row, const char *text, double value,
                       double least)
{
    if (survey->target_count == TARGETS_MOST)
        return;
    survey->targets[survey->target_count++] =
        (struct target){text, record_count(row, "callers"), value, least};
    survey->missed += !(value >= least);
}

static void add_targets(struct survey *survey, const struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        json_t *row = table_lone_row(plan, i);
        const double gain = 1 / record_real(row, "speedup");
        if (record_is(row, "alloc", "cudamalloc"))
            add_target(survey, row, "the bins over cudaMalloc", gain, 5);
        else if (record_is(row, "alloc", "async"))
            add_target(survey, row, "the bins over the runtime's pool", gain, 1);
        else if (record_is(row, "alloc", "reuse"))
            add_target(survey, row, "the bins over reuse", gain, 0.9);
        else if (record_is(row, "alloc", "bins"))
            add_target(survey, row, "frees for each real allocation",
                       record_real(row, "frees") / record_real(row, "real_allocs"), 500);
        json_decref(row);
    }
}

struct survey survey_of(const struct step *steps, size_t count)
{
    struct survey survey = {0};
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->plan && step->part == PART_RACE && step->status == STATUS_OK)
            survey.points[survey.point_count++] = point_of(step->plan);
        if (step->plan && step->holds_targets && step->status == STATUS_OK)
            add_targets(&survey, step->plan);
    }
    if (survey.point_count)
        survey.race = judge_race(&survey.points[survey.point_count - 1]);
    return survey;
}
