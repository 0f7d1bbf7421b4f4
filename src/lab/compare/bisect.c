#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "lab/compare/comparison.h"
#include "sys/mitigations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const json_t *states_of(const struct plan *plan)
{
    return record_get(plan_machine(plan), "mitigations");
}

/* As arch/x86/kernel/cpu/bugs.c words it: whether the kernel is at work, not whether that suffices.
 */
static bool is_acting(const char *state)
{
    if (strstr(state, "TSX disabled"))
        return false;
    return text_starts(state, "Mitigation") || text_starts(state, "KVM: Mitigation") ||
           text_starts(state, "Vulnerable: eIBRS") || text_starts(state, "Vulnerable: LFENCE") ||
           strstr(state, "attempted") || strstr(state, "Safe RET");
}

static bool has_acting(const struct plan *plan, const struct mitigation *mitigation)
{
    json_t *names = value_of_spaced(mitigation->vulnerabilities);
    bool acting = false;
    for (size_t i = 0; i < json_array_size(names); i++)
        acting |= is_acting(value_string(json_object_get(states_of(plan), array_text(names, i))));
    json_decref(names);
    return acting;
}

/* Its file may go on naming a cure that another keeps on, as that of retbleed does with eIBRS. */
static bool was_asked_off(const struct plan *plan, const struct mitigation *mitigation)
{
    json_t *parameters = value_of_spaced(mitigation->parameters);
    bool all = true;
    for (size_t i = 0; i < json_array_size(parameters); i++)
        all &= text_among(array_text(parameters, i),
                          record_text(plan_machine(plan), "mitigation_parameters"));
    json_decref(parameters);
    return all;
}

static mitigation_set switched_on(const struct plan *plan)
{
    mitigation_set on = 0;
    for (size_t i = 0; mitigations[i].name; i++)
        if (has_acting(plan, &mitigations[i]) && !was_asked_off(plan, &mitigations[i]))
            on |= (mitigation_set)1 << i;
    return on;
}

static int set_members(mitigation_set set)
{
    return __builtin_popcount(set);
}

char *set_text(mitigation_set set, bool as_parameters)
{
    char *text = text_copy("");
    for (size_t i = 0; mitigations[i].name; i++)
        if (set >> i & 1)
            text_add(&text, " ", "%s",
                     as_parameters ? mitigations[i].parameters : mitigations[i].name);
    return text;
}

static size_t side_with(const struct side *sides, size_t count, mitigation_set on)
{
    size_t side = 1;
    while (side < count && switched_on(sides[side].plans[0]) != on)
        side++;
    return side;
}

struct side *boots_group(struct plan **plans, size_t count, size_t *side_count)
{
    struct side *sides = heap_array(count, sizeof *sides);
    mitigation_set most = switched_on(plans[0]);
    for (size_t i = 1; i < count; i++)
        if (set_members(switched_on(plans[i])) > set_members(most))
            most = switched_on(plans[i]);
    sides[0].name = text_copy("all on");
    *side_count = 1;
    for (size_t i = 0; i < count; i++) {
        const mitigation_set on = switched_on(plans[i]);
        const size_t side = on == most ? 0 : side_with(sides, *side_count, on);
        if (side == *side_count) {
            char *off = set_text(most & ~on, false);
            sides[(*side_count)++].name = text_format("off: %s", off);
            free(off);
        }
        side_add(&sides[side], plans[i]);
    }
    return sides;
}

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
