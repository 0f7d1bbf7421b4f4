#include "compare/boots.h"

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

mitigation_set switched_on(const struct plan *plan)
{
    mitigation_set on = 0;
    for (size_t i = 0; mitigations[i].name; i++) {
        json_t *names = value_of_spaced(mitigations[i].vulnerabilities);
        for (size_t v = 0; v < json_array_size(names); v++) {
            const char *state =
                value_string(json_object_get(states_of(plan), array_text(names, v)));
            /* Without microcode the kernel says "Vulnerable", yet pays for its attempt. */
            const bool acting = text_starts(state, "Mitigation") ||
                                text_starts(state, "KVM: Mitigation") ||
                                strstr(state, "attempted") || strstr(state, "Safe RET");
            if (acting)
                on |= (mitigation_set)1 << i;
        }
        json_decref(names);
    }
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
