#include "lab/compare/boots.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "sys/mitigations.h"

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

mitigation_set switched_on(const struct plan *plan)
{
    mitigation_set on = 0;
    for (size_t i = 0; mitigations[i].name; i++)
        if (has_acting(plan, &mitigations[i]) && !was_asked_off(plan, &mitigations[i]))
            on |= (mitigation_set)1 << i;
    return on;
}

int set_members(mitigation_set set)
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
