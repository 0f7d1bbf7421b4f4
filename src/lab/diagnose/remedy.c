#include "lab/diagnose/remedy.h"

#include "base/sort.h"
#include "lab/diagnose/variant.h"

/* What one output keeps resident. */
static double output_mib(const struct reading *reading)
{
    const double extent = (double)reading->offset + shape_output_extent(&reading->shape);
    const double bytes = reading->huge_share > 0.99
                             ? ceil(extent / reading->huge_page_bytes) * reading->huge_page_bytes
                             : reading->pages * reading->page_bytes;
    return bytes / 0x1p20;
}

struct remedy remedy_of(const struct evidence *evidence, enum role variant,
                        const struct reading *reading)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    struct remedy remedy = {
        .variant = variant,
        .reading = reading,
        .options = experiment_arguments(evidence->plan->experiment, reading->row, given->row),
        .verdict = verdict_of(reading->speedup, evidence->margin),
        .extra_mib = output_mib(reading) - output_mib(given),
        .recycles = evidence_fault_cost(evidence) != FAULTS_ABSENT &&
                    !reading_is_fresh(reading, evidence_background(evidence)),
    };
    remedy.code = variant == ROLE_REUSE ? code_to_reuse(&given->shape) : code_of(reading, given);
    return remedy;
}

void remedy_free(struct remedy *remedy)
{
    json_decref(remedy->options);
    code_free(&remedy->code);
}

bool remedy_is_for_fresh(const struct remedy *remedy)
{
    return !remedy->recycles && remedy->variant != ROLE_REUSE && remedy->variant != ROLE_FIX;
}

static double speedup_of(const void *remedy)
{
    return ((const struct remedy *)remedy)->reading->speedup.middle;
}

size_t remedies_rank(const struct evidence *evidence, struct remedy remedies[static ROLE_COUNT])
{
    size_t count = 0;
    for (const struct variant *variant = variants; variant->role; variant++) {
        const struct reading *reading = evidence->of[variant->role];
        if (evidence->of[ROLE_GIVEN]->ran && !isnan(reading->speedup.middle) &&
            variant->action != ACTION_NOTHING)
            remedies[count++] = remedy_of(evidence, variant->role, reading);
    }
    sort_by(remedies, count, sizeof *remedies, speedup_of, DESCENDING);
    return count;
}

enum role remedy_candidate(const struct evidence *evidence)
{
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
            (!cheap || variant_find(remedy->variant)->without_faults ||
             remedy->reading->speedup.low > 1)) {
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
