#include "lab/diagnose/diagnosis.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

/* Below this glibc neither maps a block by itself nor trims its heap for one. */
#define ALWAYS_RECYCLED_BYTES 0x1p17

const char *action_name(enum action action)
{
    static const char *const names[] = {[ACTION_NOTHING] = "nothing",
                                        [ACTION_REUSE] = "reuse",
                                        [ACTION_FIX] = "fix",
                                        [ACTION_PREFAULT] = "prefault",
                                        [ACTION_HUGE_PAGES] = "huge-pages",
                                        [ACTION_THREADS] = "threads",
                                        [ACTION_PLACEMENT] = "placement"};
    return names[action];
}

void advice_free(struct advice *advice)
{
    free(advice->summary);
    json_decref(advice->options);
    code_free(&advice->code);
}

/* Takes over the summary. */
static struct advice advise(const struct evidence *evidence, enum role variant,
                            const struct reading *reading, char *summary)
{
    struct remedy remedy = remedy_of(evidence, variant, reading);
    const struct advice advice = {.action = variant_find(variant)->action,
                                  .summary = summary,
                                  .reading = reading,
                                  .options = json_incref(remedy.options),
                                  .code = remedy.code};
    remedy.code = (struct code){0};
    remedy_free(&remedy);
    return advice;
}

static struct advice advise_nothing(const struct evidence *evidence, const char *summary)
{
    return (struct advice){.summary = text_copy(summary),
                           .reading = &evidence->readings[evidence->count]};
}

static bool pays(const struct evidence *evidence, enum role role)
{
    return payoff_of(evidence->of[role]->speedup, evidence->margin) == PAYS;
}

/* A resident output is a reused one that has left the cache, so its gain can stand in. */
static struct advice advise_reuse(const struct evidence *evidence)
{
    char *summary = text_copy("Allocate the output once, before the loop, and reuse it.");
    if (evidence->of[ROLE_GIVEN]->shape.beta != 0)
        text_add(&summary, " ",
                 "A fresh output holds only zeros, so pass beta 0 for the first product into it.");
    return advise(evidence, ROLE_REUSE,
                  evidence->of[pays(evidence, ROLE_REUSE) ? ROLE_REUSE : ROLE_RESIDENT], summary);
}

static struct advice advise_fix(const struct evidence *evidence)
{
    const struct reading *fixed = evidence->of[ROLE_FIX];
    char *summary =
        text_format("With no edit, run the program under gemmfault fix, which %s.",
                    reading_is_fresh(fixed, evidence_background(evidence)) ? "prefaults the output"
                                                                           : "recycles the output");
    if (evidence->of[ROLE_GIVEN]->of_unknown_origin)
        text_add(&summary, " ", "%s",
                 evidence_malloc_recycles(evidence)
                     ? "It helps only where outputs from malloc do fault, as they can among other "
                       "large arrays."
                     : "This holds if each output comes from malloc, as the arrays of most "
                       "languages do, and is freed.");
    return advise(evidence, ROLE_FIX, fixed, summary);
}

static bool is_about_the_output(const struct remedy *remedy)
{
    return !json_array_size(remedy->code.prefix);
}

static struct advice advise_confirmed(const struct evidence *evidence, const struct remedy *remedy)
{
    const char *words = variant_find(remedy->variant)->advice;
    char *summary = is_about_the_output(remedy) && evidence_faults_may_matter(evidence)
                        ? text_format("Where each output must be new, %s.", words)
                        : text_format("%c%s.", toupper((unsigned char)*words), words + 1);
    if (remedy->reading->shape.pad > evidence->of[ROLE_GIVEN]->shape.pad)
        text_add(&summary, " ",
                 "Each %s is padded to whole pages, so the output is not contiguous.",
                 remedy->reading->shape.row_major ? "row" : "column");
    if (!purpose_is_planned(evidence->plan, FOR_FRESH_OUTPUTS))
        text_add(&summary, " ",
                 "Huge pages and other remedies, which were not tried, may do better.");
    if (remedy->extra_mib >= 1)
        text_add(&summary, " ", "That adds %s MiB to each.", text_number(remedy->extra_mib).text);
    return advise(evidence, remedy->variant, remedy->reading, summary);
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
    if (evidence->of[ROLE_RESIDENT]->speedup.middle > 1 + evidence->margin)
        return "Nothing is proved yet. If a longer diagnosis confirms the slowdown, allocate the "
               "output once and reuse it.";
    return "Change nothing yet: no change was shown to help.";
}

size_t advice_decide(const struct evidence *evidence, const struct remedy *confirmed,
                     struct advice advice[static ADVICE_MOST])
{
    size_t count = 0;
    const bool faults = evidence_faults_may_matter(evidence);
    const bool reuse =
        faults && (pays(evidence, ROLE_REUSE) ||
                   (pays(evidence, ROLE_RESIDENT) &&
                    !(evidence->of[ROLE_REUSE]->speedup.high <= 1 + evidence->margin)));
    if (confirmed &&
        !(variant_find(confirmed->variant) && variant_find(confirmed->variant)->advice))
        confirmed = NULL;
    /* Too many threads, or a remote node, can cost more than all the faults. */
    const bool leads = confirmed && !is_about_the_output(confirmed) &&
                       confirmed->reading->speedup.low > evidence->of[ROLE_REUSE]->speedup.high;
    if (faults && is_tiny(evidence))
        advice[count++] = advise_nothing(
            evidence, "Change nothing if the program frees its outputs, since malloc reuses a "
                      "block this small. The rest is for a program in which they do fault.");
    if (leads)
        advice[count++] = advise_confirmed(evidence, confirmed);
    if (reuse)
        advice[count++] = advise_reuse(evidence);
    if (faults && pays(evidence, ROLE_FIX))
        advice[count++] = advise_fix(evidence);
    if (confirmed && !leads)
        advice[count++] = advise_confirmed(evidence, confirmed);
    if (!count)
        advice[count++] = advise_nothing(evidence, why_nothing(evidence));
    return count;
}
