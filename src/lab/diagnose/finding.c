#include "lab/diagnose/finding.h"

#include "base/heap.h"
#include "base/sort.h"
#include "base/text.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

const struct finding_rule *const finding_rules[] = {
    &finding_not_faults,       &finding_inconclusive,    &finding_first_touch,
    &finding_page_race,        &finding_read_then_write, &finding_no_huge_pages,
    &finding_compaction,       &finding_remote_node,     &finding_oversubscribed,
    &finding_cold_host_memory, &finding_allocator_lock,  NULL,
};

_Static_assert(LENGTH(finding_rules) <= FINDINGS_MOST, "every rule may hold at once");

void finding_say(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sentence = text_format_list(format, arguments);
    va_end(arguments);
    text_add(&finding->summary, " ", "%s", sentence);
    free(sentence);
}

static void add_figure(struct finding *finding, struct figure figure)
{
    assert(finding->figure_count < FIGURES_MOST);
    finding->figures[finding->figure_count++] = figure;
}

void finding_count(struct finding *finding, const char *name, double value)
{
    add_figure(finding, (struct figure){.name = name, .value = value});
}

void finding_flag(struct finding *finding, const char *name, double value)
{
    add_figure(finding, (struct figure){.name = name, .value = value, .is_flag = true});
}

void finding_set_cost(struct finding *finding, struct interval cost, const struct reading *slow,
                      const struct reading *fast, const char *meaning)
{
    finding->cost = cost;
    finding->slow = slow;
    finding->fast = fast;
    finding->meaning = meaning;
}

bool finding_cost(struct finding *finding, const struct evidence *evidence,
                  const struct reading *slow, const struct reading *fast, const char *meaning)
{
    struct interval cost = evidence_cost(evidence, slow, fast);
    /* The difference of the two times that a report gives for these cases, so that its sums agree.
     */
    const struct contrast ms = plan_contrast(evidence->plan, slow->index, fast->index, "ms");
    cost.middle = fmax(cost.low, fmin(cost.high, ms.first - ms.second));
    finding->compared[0] = slow;
    finding->compared[1] = fast;
    if (cost.low > 0)
        finding_set_cost(finding, cost, slow, fast, meaning);
    return cost.low > 0;
}

void finding_free(struct finding *finding)
{
    free(finding->summary);
    finding->summary = NULL;
}

/* Writes the finding only if it holds. */
static bool apply_rule(const struct finding_rule *rule, const struct evidence *evidence,
                       struct finding *finding)
{
    struct finding tried = {.rule = rule, .cost = INTERVAL_UNKNOWN};
    if (!evidence->of[ROLE_GIVEN]->ran || !rule->detect(evidence, &tried)) {
        finding_free(&tried);
        return false;
    }
    *finding = tried;
    return true;
}

bool finding_holds(const struct finding_rule *rule, const struct evidence *evidence)
{
    struct finding finding;
    if (!apply_rule(rule, evidence, &finding))
        return false;
    finding_free(&finding);
    return true;
}

static double prominence(const void *item)
{
    const struct finding *finding = item;
    return finding->rule->leads ? (double)INFINITY : finding->cost.middle;
}

size_t findings_decide(const struct evidence *evidence,
                       struct finding findings[static FINDINGS_MOST])
{
    size_t count = 0;
    for (const struct finding_rule *const *rule = finding_rules; *rule; rule++)
        if (apply_rule(*rule, evidence, &findings[count]))
            count++;
    sort_by(findings, count, sizeof *findings, prominence, DESCENDING);
    const struct finding *above = NULL;
    for (struct finding *finding = findings; finding < findings + count; finding++) {
        if (!finding->slow)
            continue;
        if (!above)
            finding->rank = 1;
        else
            finding->rank = finding->cost.high >= above->cost.low ? above->rank : above->rank + 1;
        above = finding;
    }
    return count;
}
