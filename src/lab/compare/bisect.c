#include "lab/compare/bisect.h"

#include "sys/mitigations.h"

#include <math.h>
#include <string.h>

/* The speedup of a side in the same case as `like`. */
static struct interval speedup_on_side(const struct join *join, const struct joined *like,
                                       size_t side)
{
    for (size_t i = 0; i < join->matched_count; i++)
        if (join->matched[i].side == side && join->matched[i].baseline == like->baseline)
            return join->matched[i].speedup;
    return INTERVAL_UNKNOWN;
}

/* The case that gains most surely from switching everything off, or NULL. */
static const struct joined *telling_case(const struct join *join, size_t side)
{
    const struct joined *best = NULL;
    for (size_t i = 0; i < join->matched_count; i++) {
        const struct joined *joined = &join->matched[i];
        if (joined->side == side && joined->speedup.low > (best ? best->speedup.low : 0))
            best = joined;
    }
    return best;
}

enum gain { GAIN_UNCLEAR, GAIN_NONE, GAIN_PART, GAIN_WHOLE };

/* How much of the whole gain a boot has, on a logarithmic scale. */
static enum gain gain_of(struct interval speedup, double whole)
{
    const double low = log(speedup.low) / log(whole);
    const double middle = log(speedup.middle) / log(whole);
    const double high = log(speedup.high) / log(whole);
    if (middle >= 0.75 && low > 0.4)
        return GAIN_WHOLE;
    if (middle <= 0.25 && high < 0.6)
        return GAIN_NONE;
    return low > 0 && high < 1 ? GAIN_PART : GAIN_UNCLEAR;
}

static struct bisection ending(enum bisect_outcome outcome, const char *reason,
                               mitigation_set candidates)
{
    return (struct bisection){.outcome = outcome, .reason = reason, .candidates = candidates};
}

static struct bisection next_boot(enum bisect_outcome outcome, const char *reason,
                                  mitigation_set candidates, mitigation_set off)
{
    struct bisection bisection = ending(outcome, reason, candidates);
    bisection.boots_again = true;
    bisection.next_off = off;
    return bisection;
}

/* Switching off one early in the list can take later ones with it, but not the reverse. */
static mitigation_set last_half(mitigation_set candidates)
{
    mitigation_set half = 0;
    for (mitigation_set bit = 1U << 31; set_members(half) < set_members(candidates) / 2; bit >>= 1)
        half |= candidates & bit;
    return half;
}

/* The kernel switches some off along with the one that they are built on. */
static mitigation_set with_dependents(mitigation_set chosen)
{
    mitigation_set all = chosen;
    for (size_t i = 0; mitigations[i].name; i++)
        for (size_t base = 0; mitigations[i].built_on && mitigations[base].name; base++)
            if (chosen >> base & 1 && strcmp(mitigations[i].built_on, mitigations[base].name) == 0)
                all |= (mitigation_set)1 << i;
    return all;
}

struct boots {
    const struct side *sides;
    size_t count;
    size_t fewest; /* The side with the fewest mitigations on. */
    const struct join *join;
    const struct joined *telling;
};

static mitigation_set switched_off(const struct boots *boots, size_t side)
{
    return switched_on(boots->sides[0].plans[0]) & ~switched_on(boots->sides[side].plans[0]);
}

/* One candidate is left: it is named only when repeated boots with it alone off agree. */
static struct bisection confirm(const struct boots *boots, mitigation_set candidate, size_t proof)
{
    const mitigation_set off = proof ? switched_off(boots, proof) : candidate;
    if (!proof)
        return next_boot(BISECT_NEXT, "one candidate is left; boot with it alone switched off",
                         candidate, candidate);
    if (boots->sides[proof].count < 2)
        return next_boot(
            BISECT_NEXT,
            "one boot points at this candidate; repeat it, since boots differ by themselves",
            candidate, off);
    if (boots->sides[0].count < 2)
        return next_boot(
            BISECT_NEXT,
            "repeat the boot with every mitigation on, since boots differ by themselves", candidate,
            0);
    return ending(BISECT_FOUND, "switching it off gives most or all of the gain, in repeated boots",
                  candidate);
}

static struct bisection narrow(const struct boots *boots)
{
    const mitigation_set all = switched_off(boots, boots->fewest);
    mitigation_set candidates = all;
    for (size_t s = 1; s < boots->count; s++) {
        const enum gain gain = gain_of(speedup_on_side(boots->join, boots->telling, s),
                                       boots->telling->speedup.middle);
        const mitigation_set off = switched_off(boots, s);
        if (s == boots->fewest || gain == GAIN_WHOLE)
            candidates &= off;
        else if (gain == GAIN_NONE)
            candidates &= ~off;
        else if (gain == GAIN_PART && boots->sides[s].count > 1)
            return ending(BISECT_SEVERAL,
                          "repeated boots with some of them off give only part of the gain", all);
        else
            return next_boot(boots->sides[s].count < 2 ? BISECT_NEXT : BISECT_UNCLEAR,
                             "a boot lies between the two ends; repeat it", candidates, off);
    }
    if (!candidates) {
        for (size_t s = 1; s < boots->count; s++)
            if (s != boots->fewest && boots->sides[s].count < 2)
                return next_boot(BISECT_NEXT,
                                 "no single mitigation fits all the boots; repeat this one", all,
                                 switched_off(boots, s));
        return ending(BISECT_SEVERAL, "no single mitigation fits all the boots", all);
    }
    if (set_members(candidates) > 1)
        return next_boot(BISECT_NEXT, "switch off half of the candidates", candidates,
                         last_half(candidates));
    size_t proof = 0;
    for (size_t s = 1; s < boots->count; s++) {
        const mitigation_set off = switched_off(boots, s);
        if (off & candidates && !(off & ~with_dependents(candidates)) &&
            (!proof || boots->sides[s].count > boots->sides[proof].count))
            proof = s;
    }
    return confirm(boots, candidates, proof);
}

static struct bisection decide(struct boots *boots, double margin)
{
    const mitigation_set on = switched_on(boots->sides[0].plans[0]);
    if (boots->count < 2)
        return on ? next_boot(BISECT_NEXT,
                              "all these runs have the same mitigations; a second end is needed",
                              on, on)
                  : next_boot(
                        BISECT_NEXT,
                        "no mitigation is on in these runs; a boot with the defaults is needed", 0,
                        0);
    for (size_t s = 1; s < boots->count; s++)
        if (set_members(switched_off(boots, s)) > set_members(switched_off(boots, boots->fewest)))
            boots->fewest = s;
    const mitigation_set all = switched_off(boots, boots->fewest);
    boots->telling = telling_case(boots->join, boots->fewest);
    if (!boots->telling)
        return ending(BISECT_UNCLEAR, "the two ends share no case that has six trials in each",
                      all);
    if (verdict_of(boots->telling->speedup, margin) != VERDICT_FASTER)
        return next_boot(BISECT_UNCLEAR,
                         "no case is shown to be faster with the mitigations off; more runs of "
                         "both ends may settle it",
                         all, boots->sides[0].count < boots->sides[boots->fewest].count ? 0 : all);
    return narrow(boots);
}

struct bisection bisection_of(const struct side *sides, size_t count, const struct join *join,
                              double margin)
{
    struct boots boots = {.sides = sides, .count = count, .join = join};
    struct bisection bisection = decide(&boots, margin);
    bisection.judged_on = boots.telling ? (size_t)(boots.telling - join->matched) : NO_CASE;
    return bisection;
}

const char *bisect_outcome_name(enum bisect_outcome outcome)
{
    static const char *const names[] = {[BISECT_NEXT] = "next",
                                        [BISECT_FOUND] = "found",
                                        [BISECT_SEVERAL] = "several",
                                        [BISECT_UNCLEAR] = "unclear"};
    return names[outcome];
}
