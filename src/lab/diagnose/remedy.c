#include "lab/diagnose/remedy.h"

#include "base/sort.h"
#include "lab/diagnose/guard.h"

/* What one output keeps resident. */
static double output_mib(const struct reading *reading)
{
    const double extent = (double)reading->offset + shape_output_extent(&reading->shape);
    const double bytes = reading->huge_share > 0.99
                             ? ceil(extent / reading->huge_page_bytes) * reading->huge_page_bytes
                             : reading->pages * reading->page_bytes;
    return bytes / 0x1p20;
}

struct remedy remedy_between(const struct evidence *evidence, enum role variant,
                             const struct reading *with, const struct reading *without)
{
    const struct experiment *experiment = evidence->plan->experiment;
    const json_t *given = evidence->of[ROLE_GIVEN]->row;
    const struct interval speedup = plan_speedup(evidence->plan, with->index, without->index);
    struct remedy remedy = {
        .variant = variant,
        .with = with,
        .without = without,
        .speedup = speedup,
        .verdict = verdict_of(speedup, evidence->margin),
        .change = change_between(with, without),
        .options = experiment_arguments(experiment, with->row, given),
        .baseline_options = experiment_arguments(experiment, without->row, given),
        .extra_mib = output_mib(with) - output_mib(without),
        .recycles = evidence_fault_cost(evidence) != FAULTS_ABSENT &&
                    !reading_is_fresh(with, evidence_background(evidence)),
    };
    const struct change *change = &remedy.change;
    if (!change->of_more && change->of_output != change->of_process)
        remedy.code = change->action == ACTION_REUSE ? code_to_reuse(with) : code_of(with, without);
    return remedy;
}

/* fix is never credited with what malloc does by itself, even if that is all there is to go by. */
const struct reading *remedy_baseline(const struct evidence *evidence, enum role variant)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    const enum role against = variant_find(variant)->against;
    return given->of_unknown_origin && against &&
                   (evidence->of[against]->ran || variant == ROLE_FIX)
               ? evidence->of[against]
               : given;
}

struct interval remedy_speedup(const struct evidence *evidence, enum role variant)
{
    return plan_speedup(evidence->plan, evidence->of[variant]->index,
                        remedy_baseline(evidence, variant)->index);
}

struct remedy remedy_of(const struct evidence *evidence, enum role variant)
{
    return remedy_between(evidence, variant, evidence->of[variant],
                          remedy_baseline(evidence, variant));
}

struct remedy remedy_confirmed(const struct evidence *evidence)
{
    const struct reading *with = evidence->of[ROLE_CONFIRM];
    return remedy_between(evidence, role_being_confirmed(evidence->plan), with,
                          &evidence->readings[evidence->plan->cases[with->index].baseline]);
}

void remedy_free(struct remedy *remedy)
{
    json_decref(remedy->change.clauses);
    json_decref(remedy->options);
    json_decref(remedy->baseline_options);
    code_free(&remedy->code);
}

bool remedy_is_for_fresh(const struct remedy *remedy)
{
    return !remedy->recycles && remedy->variant != ROLE_REUSE && remedy->variant != ROLE_FIX;
}

static double speedup_of(const void *remedy)
{
    return ((const struct remedy *)remedy)->speedup.middle;
}

size_t remedies_rank(const struct evidence *evidence, struct remedy remedies[static ROLE_COUNT])
{
    size_t count = 0;
    for (const struct variant *variant = variants; variant->role; variant++)
        if (!variant->is_control && !guard_is_asked(evidence->plan) &&
            !isnan(remedy_speedup(evidence, variant->role).middle))
            remedies[count++] = remedy_of(evidence, variant->role);
    sort_by(remedies, count, sizeof *remedies, speedup_of, DESCENDING);
    return count;
}

enum role remedy_candidate(const struct evidence *evidence)
{
    const struct plan *plan = evidence->plan;
    if (plan->settings.named_remedy)
        return guard_is_asked(plan) && !plan->settings.boundary ? ROLE_NONE : ROLE_NAMED;
    const double margin = 1 + evidence->margin;
    struct remedy ranked[ROLE_COUNT];
    const size_t count = remedies_rank(evidence, ranked);
    const bool cheap = evidence_fault_cost(evidence) == FAULTS_CHEAP;
    enum role chosen = ROLE_NONE;
    size_t fewest_options = SIZE_MAX;
    double best = 0;
    for (struct remedy *remedy = ranked; remedy < ranked + count; remedy++) {
        const double speedup = speedup_of(remedy);
        /* Among those as fast as the best, the one that asks least of the user. */
        if (remedy_is_for_fresh(remedy) && speedup > margin && speedup * margin >= best &&
            (!cheap || variant_find(remedy->variant)->without_faults || remedy->speedup.low > 1)) {
            best = fmax(best, speedup);
            if (json_array_size(remedy->options) < fewest_options) {
                chosen = remedy->variant;
                fewest_options = json_array_size(remedy->options);
            }
        }
        remedy_free(remedy);
    }
    return chosen;
}
