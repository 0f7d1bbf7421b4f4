#include "lab/survey/survey.h"

#include "base/record.h"
#include "engine/table.h"
#include "lab/diagnose/finding.h"

/* Less than this is no sign of the published effect, which was 3.4. */
#define GAIN_LEAST 1.2

static struct page_race_point point_of(const struct plan *plan)
{
    struct evidence evidence = evidence_gather(plan);
    const struct reading *given = evidence.of[ROLE_GIVEN];
    const struct page_race_point point = {
        .threads = given->threads,
        .ms = given->ms,
        .huge_share = given->huge_share,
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
static enum race_verdict judge_race(const struct page_race_point *point)
{
    if (!(point->threads > 1))
        return RACE_NOT_RUN;
    if (isnan(point->faults_per_huge_page))
        return RACE_NO_HUGE_PAGES;
    if (point->memset_speedup.high <= GAIN_LEAST)
        return RACE_NO_GAIN;
    if (!(point->memset_speedup.low > 1 && point->memset_speedup.middle > GAIN_LEAST))
        return RACE_NOISY;
    if (point->faults_per_huge_page < 1.1)
        return RACE_ABSENT;
    const double share =
        (1 - 1 / point->prefault_speedup.middle) / (1 - 1 / point->memset_speedup.middle);
    return point->races && point->prefault_speedup.low > 1 && share >= 0.75 ? RACE_ACCOUNTS
                                                                            : RACE_NOT_SHOWN;
}

/* Without an interval, the median decides. */
static void add_target(struct survey *survey, const json_t *row, const char *text,
                       struct interval value, double least)
{
    if (survey->target_count == TARGETS_MOST)
        return;
    const enum target_outcome outcome = isnan(value.middle) ? TARGET_UNAVAILABLE
                                        : fmin(value.low, value.middle) >= least ? TARGET_MET
                                        : fmax(value.high, value.middle) < least ? TARGET_MISSED
                                                                                 : TARGET_UNCLEAR;
    survey->targets[survey->target_count++] =
        (struct target){text, record_count(row, "callers"), value, least, outcome};
    survey->met += outcome == TARGET_MET;
    survey->missed += outcome == TARGET_MISSED;
}

static void add_targets(struct survey *survey, const struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        json_t *row = table_lone_row(plan, i);
        const struct interval gain = plan_speedup(plan, plan->cases[i].baseline, i);
        const struct interval frees = {record_real(row, "frees") / record_real(row, "real_allocs"),
                                       NAN, NAN};
        if (record_is(row, "alloc", "cudamalloc"))
            add_target(survey, row, "the bins over cudaMalloc", gain, 5);
        else if (record_is(row, "alloc", "async"))
            add_target(survey, row, "the bins over the runtime's pool", gain, 1);
        else if (record_is(row, "alloc", "reuse"))
            add_target(survey, row, "the bins over reuse", gain, 0.9);
        else if (record_is(row, "alloc", "bins"))
            add_target(survey, row, "frees for each real allocation", frees, 500);
        json_decref(row);
    }
}

struct survey survey_of(const struct step *steps, size_t count)
{
    struct survey survey = {0};
    for (const struct step *step = steps; step < steps + count; step++) {
        if (!step->plan || step->status != STATUS_OK)
            continue;
        if (step->part == PART_RACE)
            survey.points[survey.point_count++] = point_of(step->plan);
        if (step->part == PART_RACE && step->decides)
            survey.race = judge_race(&survey.points[survey.point_count - 1]);
        if (step->part == PART_GPU && step->decides)
            add_targets(&survey, step->plan);
    }
    return survey;
}
