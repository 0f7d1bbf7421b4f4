#include "lab/diagnose/finding.h"
#include "lab/diagnose/guard.h"
#include "lab/diagnose/inquiry.h"
#include "lab/diagnose/remedy.h"

/* Twelve rounds are the fewest in which an interval can pass over one stray trial. */
enum { LESSER_ROUNDS_MOST = 14 };
/* Lesser comparisons get further rounds only until this many of the user's calls have passed. */
#define LESSER_CALLS 600
#define LESSER_SECONDS_LEAST 2

struct round {
    const struct evidence *evidence;
    size_t done; /* Rounds so far. */
    bool *wanted;
    double spare; /* Trials that the budget has beyond those promised. */
};

/* A case is of use only with enough trials for an interval, so all of those must fit. */
static void want(struct round *round, const struct reading *reading, double reserve)
{
    const double needed = fmax(1, TRIALS_FOR_INTERVAL - (double)reading->trials);
    if (!reading->ran || round->wanted[reading->index] || round->spare - needed < reserve)
        return;
    round->wanted[reading->index] = true;
    round->spare -= needed;
}

/* Whether `slow` looks slower by more than `factor`, and is not yet shown to be slower. */
static bool is_promising(const struct round *round, const struct reading *slow,
                         const struct reading *fast, double factor)
{
    const struct interval gain = plan_speedup(round->evidence->plan, fast->index, slow->index);
    /* Noise can hide a gain from the first few trials. */
    const double slack = 1 + 0.5 / (double)(round->done * round->done);
    return gain.middle * slack > factor && !(gain.low > 1);
}

static void want_if_promising(struct round *round, const struct reading *slow,
                              const struct reading *fast, double factor)
{
    if (slow && fast && is_promising(round, slow, fast, factor)) {
        want(round, slow, 0);
        want(round, fast, 0);
    }
}

static void want_costs_of_findings(struct round *round)
{
    const struct evidence *evidence = round->evidence;
    struct finding findings[FINDINGS_MOST];
    const size_t count = findings_decide(evidence, findings);
    for (struct finding *finding = findings; finding < findings + count; finding++) {
        want_if_promising(round, finding->compared[0], finding->compared[1], 1 + evidence->margin);
        finding_free(finding);
    }
    /* Cold memory is the one mechanism that no count shows. */
    const bool primed = evidence->of[ROLE_GIVEN]->primed;
    if (evidence->host.guest && round->done < TRIALS_FOR_INTERVAL)
        want_if_promising(round, evidence->of[primed ? ROLE_PRIMING : ROLE_GIVEN],
                          evidence->of[primed ? ROLE_GIVEN : ROLE_PRIMING], 1.3);
}

/* The field narrows with each round. What is dropped is never recommended, so no error is added. */
static void want_contenders(struct round *round)
{
    const struct evidence *evidence = round->evidence;
    const double slack = 1 + 0.5 / (double)round->done;
    size_t places = round->done == 1 ? 5 : round->done == 2 ? 3 : 2;
    double best = 1 + evidence->margin;
    struct remedy ranked[ROLE_COUNT];
    const size_t count = remedies_rank(evidence, ranked);
    for (struct remedy *remedy = ranked; remedy < ranked + count; remedy++) {
        const double speedup = remedy->speedup.middle;
        if (places && remedy_is_for_fresh(remedy) && speedup * slack > best) {
            best = fmax(best, speedup);
            want(round, remedy->with, CONFIRMING_TRIALS);
            places--;
        }
        remedy_free(remedy);
    }
}

/* Whether faults matter is pursued until its interval is clear of the margin. */
static bool is_cost_open(const struct evidence *evidence)
{
    return evidence_faults_may_matter(evidence) &&
           !(evidence->of[ROLE_RESIDENT]->speedup.low > 1 + evidence->margin);
}

static void choose(const struct plan *plan, size_t first, bool *wanted)
{
    struct evidence evidence = evidence_gather(plan);
    const struct reading *given = evidence.of[ROLE_GIVEN];
    const struct reading *resident = evidence.of[ROLE_RESIDENT];
    struct round round = {&evidence, plan->cases[first].trials, wanted, stage_trials_left(plan)};
    const bool early = round.done < TRIALS_FOR_INTERVAL;
    wanted[first] = early;
    if (resident->ran && (early || is_cost_open(&evidence)))
        wanted[first] = wanted[resident->index] = true;
    round.spare -= 2 * fmax(1, TRIALS_FOR_INTERVAL - (double)round.done);
    const double lesser_seconds = fmax(LESSER_SECONDS_LEAST, LESSER_CALLS * given->ms / 1000);
    const bool lesser =
        early || (round.done < LESSER_ROUNDS_MOST && plan->elapsed_seconds < lesser_seconds);
    /* Reuse is the usual advice, and is pursued for as long as the cost. */
    for (enum role role = ROLE_REUSE; role <= (lesser ? ROLE_FIX : ROLE_REUSE); role++)
        if (evidence_faults_may_matter(&evidence))
            want_if_promising(&round, remedy_baseline(&evidence, role), evidence.of[role],
                              1 + evidence.margin);
    if (lesser)
        want_costs_of_findings(&round);
    if (early)
        want_contenders(&round);
    /* Rounds are counted by the user's case. */
    for (size_t i = first; i < plan->count; i++)
        wanted[first] |= wanted[i];
    evidence_free(&evidence);
}

bool screening_run(struct plan *plan, struct schedule schedule, size_t given, struct error *error)
{
    schedule.first = schedule.end = given;
    while (schedule.end < plan->count &&
           role_named(plan->cases[schedule.end].role) <= ROLE_FAULT_PRICE)
        schedule.end++;
    schedule.choose = choose;
    schedule.forecasts = !plan->settings.screens;
    if (plan->settings.screens) {
        struct schedule least = schedule;
        least.rounds = schedule.rounds = 1;
        least.most_rounds = TRIALS_FOR_INTERVAL;
        least.time_limit = plan->elapsed_seconds + stage_seconds_left(plan);
        if (!schedule_run(plan, &least, error))
            return false;
    }
    struct evidence evidence = evidence_gather(plan);
    const bool will_confirm =
        remedy_candidate(&evidence) != ROLE_NONE && stage_trials_left(plan) >= CONFIRMING_TRIALS;
    evidence_free(&evidence);
    if (plan->settings.strict_limit && will_confirm)
        schedule.time_limit -=
            fmin(schedule.time_limit / 4,
                 2 * CONFIRMING_TRIALS * stage_trial_seconds(plan, plan->cases[given].axes));
    /* A walk is what was asked for, and needs most of the time. */
    if (plan->settings.strict_limit && (plan->settings.boundary || guard_is_asked(plan)))
        schedule.time_limit = plan->settings.time_limit / 3;
    return plan->cases[given].status != STATUS_OK || schedule_run(plan, &schedule, error);
}
