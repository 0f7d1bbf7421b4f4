/* The answer of a sweep, and how scripts read it. See docs/format.md. */
#include "lab/sweep/answer.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <stdlib.h>

struct answer answer_of(const struct plan *plan)
{
    struct answer answer = {.factors = factors_of(plan)};
    answer.rules = rules_of(&answer.factors);
    answer.effects = effects_of(&answer.factors);
    return answer;
}

void answer_free(struct answer *answer)
{
    effects_free(&answer->effects);
    rules_free(&answer->rules, &answer->factors);
    factors_free(&answer->factors);
}

static json_t *allowed_values(const struct plan *plan, const struct factor *factor,
                              const bool *allows, const char *axis)
{
    json_t *values = json_array();
    for (size_t level = 0; level < factor->count; level++)
        if (allows[level])
            json_array_append(values,
                              json_object_get(plan->cases[factor->example[level]].axes, axis));
    return values;
}

static json_t *conditions_record(const struct factors *factors, const struct claim *claim)
{
    json_t *conditions = json_array();
    for (size_t i = 0; i < claim->count; i++) {
        json_t *condition = json_object();
        for (size_t f = 0; f < factors->count; f++) {
            const struct factor *factor = &factors->items[f];
            const bool *allows = claim->conditions[i].allows[f];
            for (size_t axis = 0; allows && axis < json_array_size(factor->axes); axis++) {
                const char *name = array_text(factor->axes, axis);
                json_object_set_new(condition, name,
                                    allowed_values(factors->plan, factor, allows, name));
            }
        }
        json_array_append_new(conditions, condition);
    }
    return conditions;
}

static json_t *speedups_record(const struct claim *claim)
{
    json_t *ranges = json_array();
    for (size_t i = 0; i < claim->count; i++)
        json_array_append_new(ranges, json_pack("[oo]", value_of_real(claim->conditions[i].least),
                                                value_of_real(claim->conditions[i].most)));
    return ranges;
}

static json_t *rule_record(const struct factors *factors, const struct rule *rule)
{
    const struct plan *plan = factors->plan;
    const char *column = experiment_column_of(plan->experiment, plan->settings.baseline);
    const struct plan_case *first = &plan->cases[rule->cases[0]];
    json_int_t unclear = 0;
    for (size_t i = 0; i < rule->count; i++)
        unclear += plan_verdict(plan, rule->cases[i], plan->cases[rule->cases[i]].baseline) ==
                   VERDICT_UNCLEAR;
    return json_pack(
        "{ss sO? sO? so so so so sI sI sI}", "axis", plan->settings.baseline, "value",
        json_object_get(first->axes, column), "baseline",
        json_object_get(plan->cases[first->baseline].axes, column), "faster_where",
        conditions_record(factors, &rule->faster), "faster_by", speedups_record(&rule->faster),
        "slower_where", conditions_record(factors, &rule->slower), "slower_by",
        speedups_record(&rule->slower), "comparisons", (json_int_t)rule->count, "unclear", unclear,
        "strays", (json_int_t)rule->faster.stray_count + (json_int_t)rule->slower.stray_count);
}

static json_t *effect_record(const struct factors *factors, const struct effect *effect)
{
    json_t *record = json_pack("{ss sO sO}", "axis", effect->factor->name, "value",
                               factor_value(factors, effect->factor, effect->level), "baseline",
                               factor_value(factors, effect->factor, effect->baseline));
    row_set_interval(record, "speedup", effect->speedup);
    json_object_update_new(record, json_pack("{so so sO sO}", "least", value_of_real(effect->least),
                                             "most", value_of_real(effect->most), "depends_on",
                                             effect->depends_on, "along_with", effect->along_with));
    return record;
}

void answer_write(const struct answer *answer, json_t *result)
{
    json_t *rules = json_array();
    for (size_t i = 0; i < answer->rules.count; i++)
        json_array_append_new(rules, rule_record(&answer->factors, &answer->rules.items[i]));
    json_t *effects = json_array();
    for (size_t i = 0; i < answer->effects.count; i++)
        json_array_append_new(effects, effect_record(&answer->factors, &answer->effects.items[i]));
    record_give(result, "rules", rules);
    record_give(result, "effects", effects);
}
