#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <math.h>
#include <stdlib.h>

const struct finding_rule *const finding_rules[] = {
    &finding_not_faults,       &finding_inconclusive,    &finding_first_touch,
    &finding_page_race,        &finding_read_then_write, &finding_no_huge_pages,
    &finding_compaction,       &finding_remote_node,     &finding_oversubscribed,
    &finding_cold_host_memory, &finding_allocator_lock,  NULL,
};

void finding_say(json_t *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sentence = text_format_list(format, arguments);
    va_end(arguments);
    char *summary = text_copy(record_text(finding, "summary"));
    text_add(&summary, " ", "%s", sentence);
    record_give_text(finding, "summary", summary);
    free(sentence);
}

void finding_count(json_t *finding, const char *name, double value)
{
    record_set_real(json_object_get(finding, "evidence"), name, value);
}

void finding_set_cost(json_t *finding, struct interval cost, const json_t *slow, const json_t *fast)
{
    row_set_interval(finding, "cost_ms", cost);
    json_object_set_new(
        finding, "cost_rows",
        json_pack("[OO]", json_object_get(slow, "id"), json_object_get(fast, "id")));
    json_object_set_new(finding, "cost_roles",
                        json_pack("[ss]", record_text(slow, "role"), record_text(fast, "role")));
}

bool finding_cost(json_t *finding, const struct evidence *evidence, const json_t *slow,
                  const json_t *fast)
{
    const struct interval cost = evidence_cost(evidence, slow, fast);
    if (cost.low > 0)
        finding_set_cost(finding, cost, slow, fast);
    return cost.low > 0;
}

static json_t *apply_rule(const struct finding_rule *rule, const struct evidence *evidence)
{
    json_t *finding =
        json_pack("{ss sn sn sn sn sn sn sn s{}}", "code", rule->code, "rank", "summary", "cost_ms",
                  "cost_ms_low", "cost_ms_high", "cost_rows", "cost_roles", "evidence");
    if (evidence->given && rule->detect(evidence, finding))
        return finding;
    json_decref(finding);
    return NULL;
}

bool finding_holds(const struct finding_rule *rule, const struct evidence *evidence)
{
    json_t *finding = apply_rule(rule, evidence);
    const bool holds = finding != NULL;
    json_decref(finding);
    return holds;
}

static void set_ranks(const json_t *findings)
{
    size_t rank = 0;
    const json_t *above = NULL;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        if (!record_has(finding, "cost_ms"))
            continue;
        rank += !(record_real(finding, "cost_ms_high") >= record_real(above, "cost_ms_low"));
        record_set_count(finding, "rank", rank);
        above = finding;
    }
}

json_t *findings_decide(const struct evidence *evidence)
{
    json_t *findings = json_array();
    size_t leading = 0;
    for (const struct finding_rule *const *rule = finding_rules; *rule; rule++) {
        json_t *finding = apply_rule(*rule, evidence);
        if (!finding)
            continue;
        const double cost = fmax(0, record_real(finding, "cost_ms"));
        size_t place = leading;
        while (!(*rule)->leads && place < json_array_size(findings) &&
               fmax(0, record_real(json_array_get(findings, place), "cost_ms")) >= cost)
            place++;
        json_array_insert_new(findings, place, finding);
        leading += (*rule)->leads;
    }
    set_ranks(findings);
    return findings;
}
