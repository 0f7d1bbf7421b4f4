/* A diagnosis as scripts read it. See docs/format.md. */
#include "lab/diagnose/diagnosis.h"

#include "base/record.h"
#include "engine/table.h"
#include "engine/warning.h"

static json_int_t id_of(const struct reading *reading)
{
    return (json_int_t)reading->index + 1;
}

static json_t *finding_record(const struct finding *finding)
{
    json_t *figures = json_object();
    for (size_t i = 0; i < finding->figure_count; i++) {
        const struct figure *figure = &finding->figures[i];
        json_object_set_new(figures, figure->name,
                            figure->is_flag && !isnan(figure->value)
                                ? json_boolean(figure->value != 0)
                                : value_of_real(figure->value));
    }
    json_t *record =
        json_pack("{ss sn so sn sn so}", "code", finding->rule->code, "rank", "summary",
                  value_of_text(finding->summary), "cost_rows", "cost_roles", "evidence", figures);
    row_set_interval(record, "cost_ms", finding->cost);
    if (finding->rank) {
        record_set_count(record, "rank", finding->rank);
        record_give(record, "cost_rows",
                    json_pack("[II]", id_of(finding->slow), id_of(finding->fast)));
        record_give(
            record, "cost_roles",
            json_pack("[ss]", role_name(finding->slow->role), role_name(finding->fast->role)));
    }
    return record;
}

static json_t *code_record(const struct code *code)
{
    json_t *record = json_object();
    for (enum language language = LANGUAGE_C; language < LANGUAGE_COUNT; language++)
        if (code->in[language])
            json_object_set_new(record, language_name(language), value_of_text(code->in[language]));
    return record;
}

static json_t *id_value(const struct reading *reading)
{
    return reading->ran ? json_integer(id_of(reading)) : json_null();
}

static void set_cases(json_t *record, const struct remedy *remedy)
{
    json_object_update_new(record,
                           json_pack("{so sO? so sO?}", "id", id_value(remedy->with), "options",
                                     remedy->options, "baseline_id", id_value(remedy->without),
                                     "baseline_options", remedy->baseline_options));
    row_set_interval(record, "speedup", remedy->speedup);
}

static json_t *advice_record(const struct advice *advice)
{
    json_t *record = json_pack("{ss ss}", "action", action_name(advice->remedy.change.action),
                               "summary", advice->summary);
    set_cases(record, &advice->remedy);
    record_give(record, "code", code_record(&advice->remedy.code));
    return record;
}

static json_t *remedy_record(const struct remedy *remedy)
{
    json_t *record = json_pack("{ss}", "name", role_name(remedy->variant));
    set_cases(record, remedy);
    record_set_text(record, "verdict", verdict_name(remedy->verdict));
    record_set_real(record, "extra_mib", remedy->extra_mib);
    record_set_flag(record, "recycles", remedy->recycles);
    record_give(record, "code", code_record(&remedy->code));
    if (remedy->code.prefix)
        json_object_update_new(
            record, json_pack("{sO sO?}", "prefix", remedy->code.prefix, "fix", remedy->code.fix));
    return record;
}

static json_t *pair_record(const struct trial_pair *pair)
{
    if (!pair->with->ran)
        return json_null();
    json_t *record = json_pack("{sI ss}", "id", id_of(pair->with), "pays", payoff_name(pair->pays));
    row_set_interval(record, "speedup", pair->with->speedup);
    return record;
}

static json_t *boundary_record(const struct boundary *boundary)
{
    if (!boundary->count)
        return json_null();
    json_t *points = json_array();
    for (size_t i = 0; i < boundary->count; i++) {
        json_t *record = pair_record(&boundary->points[i].pair);
        record_set_real(record, "value", boundary->points[i].value);
        json_array_append_new(points, record);
    }
    json_t *record = json_pack("{ss so sb}", "axis", boundary->axis, "points", points, "complete",
                               !boundary->wanted);
    record_set_real(record, "pays_from", boundary->below.pays);
    record_set_real(record, "stops_below", boundary->below.stops);
    record_set_real(record, "pays_to", boundary->above.pays);
    record_set_real(record, "stops_above", boundary->above.stops);
    return record;
}

static json_t *guard_record(const struct guard *guard)
{
    json_t *rules = json_array();
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        const struct guard_rule *rule = &guard->rules[kind];
        json_array_append_new(
            rules, json_pack("{sb sb so so so so so so so so}", "beta_is_zero", kind == BETA_ZERO,
                             "holds", rule->holds, "small_pages", pair_record(&rule->small),
                             "huge_pages", pair_record(&rule->huge), "pays_from_bytes",
                             value_of_real(rule->pays_from_bytes), "least_bytes",
                             value_of_real(guard_bytes(&rule->cheap)), "guard_share",
                             value_of_real(guard_test_share(&rule->cheap)), "k_most",
                             value_of_real(rule->k_most), "sizes", boundary_record(&rule->sizes),
                             "depths", boundary_record(&rule->depths)));
    }
    return json_pack("{so so so so}", "rules", rules, "resident", pair_record(&guard->resident),
                     "guard_us", value_of_real(guard_test_us(&guard->resident)), "guard_share",
                     value_of_real(guard_test_share(&guard->resident)));
}

static json_t *cost_record(const struct diagnosis *diagnosis)
{
    json_t *cost = json_object();
    record_set_real(cost, "given_ms", diagnosis->cost.first);
    record_set_real(cost, "resident_ms", diagnosis->cost.second);
    row_set_interval(cost, "slowdown", diagnosis->cost.ratio);
    record_give(cost, "malloc_recycles",
                diagnosis->evidence.of[ROLE_MALLOC]->ran ? json_boolean(diagnosis->malloc_recycles)
                                                         : json_null());
    return cost;
}

static void drop_warnings_on_rows(json_t *result, const char *code)
{
    json_t *warnings = record_get(result, "warnings");
    for (size_t i = json_array_size(warnings); i-- > 0;) {
        const json_t *warning = json_array_get(warnings, i);
        if (json_array_size(record_get(warning, "rows")) &&
            (!code || record_is(warning, "code", code)))
            json_array_remove(warnings, i);
    }
}

/* Controls are meant to misbehave, and some get few trials by design. */
static void give_warnings(const struct diagnosis *diagnosis, json_t *result)
{
    drop_warnings_on_rows(result, NULL);
    json_decref(table_row(diagnosis->evidence.plan, diagnosis->given->index, false, result));
    if (!diagnosis->lacks)
        return;
    drop_warnings_on_rows(result, warning_code(WARNING_INCOMPLETE));
    warn(result, WARNING_INCOMPLETE, NULL, "%s left no room for: %s",
         diagnosis->evidence.plan->settings.strict_limit ? "--time-limit, or an interrupt,"
                                                         : "an interrupt",
         diagnosis->lacks);
}

void diagnosis_write(const struct diagnosis *diagnosis, json_t *result)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        json_array_append_new(findings, finding_record(&diagnosis->findings[i]));
    json_t *remedies = json_array();
    for (size_t i = 0; i < diagnosis->remedy_count; i++)
        json_array_append_new(remedies, remedy_record(&diagnosis->remedies[i]));
    json_t *advice = json_array();
    for (size_t i = 0; i < diagnosis->advice_count; i++)
        json_array_append_new(advice, advice_record(&diagnosis->advice[i]));
    record_give(result, "advice", advice);
    record_give(result, "findings", findings);
    record_give(result, "remedies", remedies);
    record_give(result, "remedy",
                diagnosis->confirmed ? remedy_record(&diagnosis->remedy) : json_null());
    record_give(result, "boundary", boundary_record(&diagnosis->boundary));
    record_give(result, "library",
                diagnosis->guard.asked ? guard_record(&diagnosis->guard) : json_null());
    if (diagnosis->given->ran) {
        record_give(result, "cost", cost_record(diagnosis));
        give_warnings(diagnosis, result);
    }
}
