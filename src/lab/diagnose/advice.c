#include "lab/diagnose/diagnosis.h"

#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

/* Below this glibc neither maps a block by itself nor trims its heap for one. */
#define ALWAYS_RECYCLED_BYTES 0x1p17

void advice_free(struct advice *advice)
{
    free(advice->summary);
    remedy_free(&advice->remedy);
}

/* By the faults that are left, and by what fix can do to such a call. */
static const char *how_fix_acts(const struct remedy *remedy)
{
    if (remedy->recycles)
        return "It recycles the output.";
    return remedy->with->shape.beta != 0 && remedy->with->faults < 0.75 * remedy->without->faults
               ? "It prefaults the output."
               : NULL;
}

static char *words_for(const struct evidence *evidence, const struct remedy *remedy)
{
    const struct change *change = &remedy->change;
    const bool is_for_new = change->of_output && change->action != ACTION_REUSE;
    char *text = text_copy(change->action == ACTION_FIX ? "With no edit, "
                           : is_for_new && evidence_faults_may_matter(evidence)
                               ? "Where each output must be new, "
                               : "");
    for (size_t i = 0; i < json_array_size(change->clauses); i++)
        text_add(&text,
                 !i                               ? ""
                 : change->action == ACTION_REUSE ? "; and "
                                                  : ", and ",
                 "%s", array_text(change->clauses, i));
    *text = (char)toupper((unsigned char)*text);
    text_add(&text, "", ".");
    if (change->action == ACTION_FIX && how_fix_acts(remedy))
        text_add(&text, " ", "%s", how_fix_acts(remedy));
    if (change->action == ACTION_FIX && evidence->of[ROLE_GIVEN]->of_unknown_origin)
        text_add(&text, " ",
                 "This holds if each output comes from malloc, as the arrays of most languages do, "
                 "and is freed.");
    if (is_for_new && !purpose_is_planned(evidence->plan, FOR_FRESH_OUTPUTS))
        text_add(&text, " ", "Huge pages and other remedies, which were not tried, may do better.");
    if (is_for_new && remedy->extra_mib >= 1)
        text_add(&text, " ", "That adds %s MiB to each.", text_number(remedy->extra_mib).text);
    return text;
}

/* Takes over the remedy, from which alone its words, its code and its figure come. */
static struct advice advise(const struct evidence *evidence, struct remedy remedy)
{
    return (struct advice){words_for(evidence, &remedy), remedy};
}

static struct advice advise_nothing(const struct evidence *evidence, char *summary)
{
    const struct reading *nothing = &evidence->readings[evidence->count];
    return (struct advice){summary,
                           {.with = nothing, .without = nothing, .speedup = INTERVAL_UNKNOWN}};
}

struct advice advice_for_library(const struct evidence *evidence, const struct guard *guard)
{
    const struct guard_rule *rule = guard_best_rule(guard);
    if (!rule)
        return advise_nothing(evidence, guard_summary(guard));
    struct advice advice = {
        guard_summary(guard),
        remedy_between(evidence, ROLE_NAMED, rule->example.with, rule->example.without)};
    code_free(&advice.remedy.code);
    advice.remedy.code = (struct code){
        .in = {[LANGUAGE_C] = code_guard_c(guard), [LANGUAGE_CXX] = code_guard_c(guard)}};
    return advice;
}

static bool is_tiny(const struct evidence *evidence)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    return given->of_unknown_origin && evidence_malloc_recycles(evidence) &&
           shape_output_extent(&given->shape) < ALWAYS_RECYCLED_BYTES;
}

static const char *why_nothing(const struct evidence *evidence)
{
    if (!evidence_faults_may_matter(evidence))
        return "Change nothing about this output: its page faults are not the problem.";
    if (evidence->of[ROLE_RESIDENT]->speedup.middle > 1 + evidence->margin &&
        !(remedy_speedup(evidence, ROLE_REUSE).middle <= 1 + evidence->margin))
        return "Nothing is proved yet. A longer diagnosis may show that it pays to allocate the "
               "output once and reuse it.";
    return "Change nothing yet: no change was shown to help.";
}

static double speedup_of(const void *advice)
{
    return ((const struct advice *)advice)->remedy.speedup.middle;
}

size_t advice_decide(const struct evidence *evidence, bool with_confirmed,
                     struct advice advice[static ADVICE_MOST])
{
    size_t count = 0;
    const bool faults = evidence_faults_may_matter(evidence);
    if (faults && is_tiny(evidence))
        advice[count++] = advise_nothing(
            evidence,
            text_copy("Change nothing if the program frees its outputs, since malloc reuses a "
                      "block this small. The rest is for a program in which they do fault."));
    const size_t first = count;
    for (enum role role = ROLE_REUSE; faults && role <= ROLE_FIX; role++)
        if (payoff_of(remedy_speedup(evidence, role), evidence->margin) == PAYS)
            advice[count++] = advise(evidence, remedy_of(evidence, role));
    if (with_confirmed)
        advice[count++] = advise(evidence, remedy_confirmed(evidence));
    sort_by(advice + first, count - first, sizeof *advice, speedup_of, DESCENDING);
    if (!count)
        advice[count++] = advise_nothing(evidence, text_copy(why_nothing(evidence)));
    return count;
}
