#include "compare/bisect.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "sys/mitigations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A set of mitigations has a bit for each entry of mitigations[]. */
typedef uint32_t set;

static const json_t *states_of(const struct plan *plan)
{
    return json_object_get(plan_machine(plan), "mitigations");
}

static set switched_on(const struct plan *plan)
{
    set on = 0;
    for (size_t i = 0; mitigations[i].name; i++) {
        json_t *names = value_of_spaced(mitigations[i].vulnerabilities);
        for (size_t v = 0; v < json_array_size(names); v++) {
            const char *state = record_text(states_of(plan), array_text(names, v));
            /* Without microcode the kernel says "Vulnerable", yet pays for its attempt. */
            const bool acting = text_starts(state, "Mitigation") ||
                                text_starts(state, "KVM: Mitigation") ||
                                strstr(state, "attempted") || strstr(state, "Safe RET");
            on |= (set)acting << i;
        }
        json_decref(names);
    }
    return on;
}

static int members(set mitigation_set)
{
    return __builtin_popcount(mitigation_set);
}

static char *describe(set chosen, bool as_parameters)
{
    char *text = text_copy("");
    for (size_t i = 0; mitigations[i].name; i++)
        if (chosen >> i & 1)
            text_add(&text, " ", "%s",
                     as_parameters ? mitigations[i].parameters : mitigations[i].name);
    return text;
}

struct side *bisect_group(struct plan **plans, size_t count, size_t *side_count)
{
    struct side *sides = heap_array(count, sizeof *sides);
    set most = switched_on(plans[0]);
    for (size_t i = 1; i < count; i++)
        most = members(switched_on(plans[i])) > members(most) ? switched_on(plans[i]) : most;
    *side_count = 1;
    for (size_t i = 0; i < count; i++) {
        const set on = switched_on(plans[i]);
        size_t s = on != most;
        while (s && s < *side_count && switched_on(sides[s].plans[0]) != on)
            s++;
        *side_count += s == *side_count;
        if (!sides[s].name) {
            char *off = describe(most & ~on, false);
            sides[s].name = s ? text_format("off: %s", off) : text_copy("all on");
            free(off);
        }
        side_add(&sides[s], plans[i]);
    }
    return sides;
}

/* The row of a side for the same case as `like`, or NULL. */
static const json_t *row_on_side(const json_t *rows, const json_t *like, size_t side)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (record_count(row, "side") == side + 1 &&
            record_count(row, "baseline_id") == record_count(like, "baseline_id"))
            return row;
    }
    return NULL;
}

/* The case that gains most surely from switching everything off. */
static const json_t *telling_row(const json_t *rows, size_t side)
{
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (record_count(row, "side") == side + 1 && record_has(row, "speedup_low") &&
            (!best || record_real(row, "speedup_low") > record_real(best, "speedup_low")))
            best = row;
    }
    return best;
}

enum gain { GAIN_UNCLEAR, GAIN_NONE, GAIN_PART, GAIN_WHOLE };

/* How much of the whole gain a boot has, on a logarithmic scale. */
static enum gain gain_of(const json_t *row, double whole)
{
    const struct interval speedup = row_interval(row, "speedup");
    const double low = log(speedup.low) / log(whole);
    const double middle = log(speedup.middle) / log(whole);
    const double high = log(speedup.high) / log(whole);
    if (middle >= 0.75 && low > 0.4)
        return GAIN_WHOLE;
    if (middle <= 0.25 && high < 0.6)
        return GAIN_NONE;
    return low > 0 && high < 1 ? GAIN_PART : GAIN_UNCLEAR;
}

struct finding {
    const char *outcome;
    const char *reason;
    set candidates;
    set next_off;
    bool boots; /* There is a next boot, even if nothing is off in it. */
};

static struct finding next_boot(const char *outcome, const char *reason, set candidates, set off)
{
    return (struct finding){outcome, reason, candidates, off, true};
}

/* Switching off one early in the list can take later ones with it, but not the reverse. */
static set last_half(set candidates)
{
    set half = 0;
    for (set bit = 1U << 31; members(half) < members(candidates) / 2; bit >>= 1)
        half |= candidates & bit;
    return half;
}

/* The kernel switches some off along with the one that they are built on. */
static set with_dependents(set chosen)
{
    set all = chosen;
    for (size_t i = 0; mitigations[i].name; i++)
        for (size_t base = 0; mitigations[i].built_on && mitigations[base].name; base++)
            if (chosen >> base & 1 && strcmp(mitigations[i].built_on, mitigations[base].name) == 0)
                all |= (set)1 << i;
    return all;
}

struct boots {
    const struct side *sides;
    size_t count;
    size_t fewest; /* The side with the fewest mitigations on. */
    const json_t *rows, *telling;
};

static set switched_off(const struct boots *boots, size_t side)
{
    return switched_on(boots->sides[0].plans[0]) & ~switched_on(boots->sides[side].plans[0]);
}

/* One candidate is left: it is named only when repeated boots with it alone off agree. */
static struct finding confirm(const struct boots *boots, set candidate, size_t proof)
{
    const set off = proof ? switched_off(boots, proof) : candidate;
    if (!proof)
        return next_boot("next", "one candidate is left; boot with it alone switched off",
                         candidate, candidate);
    if (boots->sides[proof].count < 2)
        return next_boot(
            "next",
            "one boot points at this candidate; repeat it, since boots differ by themselves",
            candidate, off);
    if (boots->sides[0].count < 2)
        return next_boot(
            "next", "repeat the boot with every mitigation on, since boots differ by themselves",
            candidate, 0);
    return (struct finding){"found",
                            "switching it off gives most or all of the gain, in repeated boots",
                            candidate, 0, false};
}

static struct finding narrow(const struct boots *boots)
{
    const set all = switched_off(boots, boots->fewest);
    set candidates = all;
    for (size_t s = 1; s < boots->count; s++) {
        const enum gain gain = gain_of(row_on_side(boots->rows, boots->telling, s),
                                       record_real(boots->telling, "speedup"));
        const set off = switched_off(boots, s);
        if (s == boots->fewest || gain == GAIN_WHOLE)
            candidates &= off;
        else if (gain == GAIN_NONE)
            candidates &= ~off;
        else if (gain == GAIN_PART && boots->sides[s].count > 1)
            return (struct finding){
                "several", "repeated boots with some of them off give only part of the gain", all,
                0, false};
        else
            return next_boot(boots->sides[s].count < 2 ? "next" : "unclear",
                             "a boot lies between the two ends; repeat it", candidates, off);
    }
    if (!candidates) {
        for (size_t s = 1; s < boots->count; s++)
            if (s != boots->fewest && boots->sides[s].count < 2)
                return next_boot("next", "no single mitigation fits all the boots; repeat this one",
                                 all, switched_off(boots, s));
        return (struct finding){"several", "no single mitigation fits all the boots", all, 0,
                                false};
    }
    if (members(candidates) > 1)
        return next_boot("next", "switch off half of the candidates", candidates,
                         last_half(candidates));
    size_t proof = 0;
    for (size_t s = 1; s < boots->count; s++) {
        const set off = switched_off(boots, s);
        if (off & candidates && !(off & ~with_dependents(candidates)) &&
            (!proof || boots->sides[s].count > boots->sides[proof].count))
            proof = s;
    }
    return confirm(boots, candidates, proof);
}

static struct finding decide(struct boots *boots, double margin)
{
    const set on = switched_on(boots->sides[0].plans[0]);
    if (boots->count < 2)
        return on ? next_boot("next",
                              "all these runs have the same mitigations; a second end is needed",
                              on, on)
                  : next_boot(
                        "next",
                        "no mitigation is on in these runs; a boot with the defaults is needed", 0,
                        0);
    for (size_t s = 1; s < boots->count; s++)
        if (members(switched_off(boots, s)) > members(switched_off(boots, boots->fewest)))
            boots->fewest = s;
    const set all = switched_off(boots, boots->fewest);
    boots->telling = telling_row(boots->rows, boots->fewest);
    if (!boots->telling)
        return (struct finding){"unclear", "the two ends share no case that has six trials in each",
                                all, 0, false};
    if (verdict_of(row_interval(boots->telling, "speedup"), margin) != VERDICT_FASTER)
        return next_boot("unclear",
                         "no case is shown to be faster with the mitigations off; more runs of "
                         "both ends may settle it",
                         all, boots->sides[0].count < boots->sides[boots->fewest].count ? 0 : all);
    return narrow(boots);
}

void bisect_decide(const struct side *sides, size_t count, double margin, json_t *result)
{
    struct boots boots = {.sides = sides, .count = count, .rows = json_object_get(result, "rows")};
    const struct finding finding = decide(&boots, margin);
    char *candidates = describe(finding.candidates, false);
    char *parameters = describe(finding.next_off, true);
    json_t *bisect = json_pack("{ss ss so}", "outcome", finding.outcome, "reason", finding.reason,
                               "candidates", value_of_spaced(candidates));
    record_set_text(bisect, "mitigation",
                    strcmp(finding.outcome, "found") == 0 ? candidates : NULL);
    record_set_text(bisect, "next_parameters", finding.boots ? parameters : NULL);
    record_set_real(bisect, "row_id", record_real(boots.telling, "id"));
    json_object_set_new(result, "bisect", bisect);
    if (*parameters)
        warn(result, WARNING_LOWERS_SECURITY, NULL,
             "these parameters expose the machine to attacks; use them for one boot, on a machine "
             "that runs nothing untrusted");
    free(parameters);
    free(candidates);
}
