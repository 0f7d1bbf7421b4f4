#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "lab/sweep/answer.h"
#include "output/views/views.h"

#include <stdlib.h>

static const json_t *row_at(const struct page *page, size_t index)
{
    return json_array_get(record_get(page->result, "rows"), index);
}

/* As in "k is 8 to 512" or "huge is no or system". */
static json_t *levels_text(const struct page *page, const struct factor *factor, const bool *allows,
                           const char *name, const char *column)
{
    json_t *values = json_array();
    const json_t *ends[2] = {NULL, NULL};
    bool numeric = true;
    for (size_t level = 0; level < factor->count; level++) {
        const json_t *row = row_at(page, factor->example[level]);
        const double value = value_real(json_object_get(row, column));
        numeric = numeric && !isnan(value);
        if (!allows[level])
            continue;
        json_array_append_new(values, value_taking_text(page_cell(page, row, column)));
        ends[0] = value >= value_real(json_object_get(ends[0], column)) ? ends[0] : row;
        ends[1] = value <= value_real(json_object_get(ends[1], column)) ? ends[1] : row;
    }
    /* Only the first axis of a factor is sure to rise with its levels. */
    const bool is_range =
        numeric && json_array_size(values) > 2 && column == array_text(factor->axes, 0);
    if (is_range) {
        json_array_clear(values);
        for (size_t i = 0; i < LENGTH(ends); i++)
            json_array_append_new(values, value_taking_text(page_cell(page, ends[i], column)));
    }
    char *list = view_listed(values, is_range ? " to " : " or ");
    json_t *text = value_taking_text(text_format("%s is %s", name, list));
    free(list);
    json_decref(values);
    return text;
}

/* As in " where beta is 1 and huge is no". */
static char *where_text(const struct factors *factors, const struct page *page, bool *const *allows)
{
    json_t *parts = json_array();
    for (size_t f = 0; f < factors->count; f++) {
        const struct factor *factor = &factors->items[f];
        for (size_t axis = 0; allows[f] && axis < json_array_size(factor->axes); axis++) {
            const char *column = array_text(factor->axes, axis);
            if (!axis || !experiment_sets(factors->plan->experiment, factor->name, column))
                json_array_append_new(parts, levels_text(page, factor, allows[f],
                                                         axis ? column : factor->name, column));
        }
    }
    char *list = view_listed(parts, " and ");
    char *text = text_format("%s%s", *list ? " where " : "", list);
    free(list);
    json_decref(parts);
    return text;
}

static void add_range(char **text, double least, double most)
{
    text_add(text, " ", "%s", text_number(least).text);
    if (most > least)
        text_add(text, " to ", "%s", text_number(most).text);
}

static void add_claim(char **text, const struct factors *factors, const struct page *page,
                      const struct rule *rule, const struct claim *claim)
{
    for (const struct rule_condition *condition = claim->conditions;
         condition < claim->conditions + claim->count; condition++) {
        char *where = where_text(factors, page, condition->allows);
        text_add(text, condition > claim->conditions ? "; and" : "", "%s",
                 *where || rule->count == 1 ? where : " throughout");
        text_add(text, ", ", "with a speedup of");
        add_range(text, condition->least, condition->most);
        if (condition->unclear)
            text_add(text, " ", "(%zu of those rows %s sure by %s)", condition->unclear,
                     condition->unclear == 1 ? "is not" : "are not",
                     condition->unclear == 1 ? "itself" : "themselves");
        free(where);
    }
}

/* As in " in 3 of 24 rows, where huge is yes, at 0.91 to 1.08", with what they have in common. */
static void add_rows(char **text, const struct factors *factors, const struct page *page,
                     const struct rule *rule, const size_t *cases, size_t count)
{
    const struct factor *compared = factor_named(factors, factors->plan->settings.baseline);
    bool **allows = (bool **)heap_array(factors->count, sizeof *allows);
    for (size_t f = 0; f < factors->count; f++) {
        const struct factor *factor = &factors->items[f];
        bool common = factor != compared;
        for (size_t i = 1; common && i < count; i++)
            common = factor->level[cases[i]] == factor->level[cases[0]];
        if (common) {
            allows[f] = heap_array(factor->count, sizeof(bool));
            allows[f][factor->level[cases[0]]] = true;
        }
    }
    struct moments speedups = {0};
    for (size_t i = 0; i < count; i++)
        moments_add(&speedups, record_real(row_at(page, cases[i]), "speedup"));
    char *where = where_text(factors, page, allows);
    text_add(text, " ", "in %zu of %zu row%s%s%s, at", count, rule->count,
             rule->count == 1 ? "" : "s", *where ? "," : "", where);
    add_range(text, speedups.least, speedups.most);
    free(where);
    for (size_t f = 0; f < factors->count; f++)
        free(allows[f]);
    free((void *)allows);
}

static void add_strays(char **text, const struct factors *factors, const struct page *page,
                       const struct rule *rule, const struct claim *claim)
{
    if (!claim->stray_count)
        return;
    text_add(text, " ", "It %slooks %s", claim->count ? "also " : "",
             claim == &rule->faster ? "faster" : "slower");
    add_rows(text, factors, page, rule, claim->strays, claim->stray_count);
    text_add(text, ", ", "which is too little for a rule.");
}

static void add_unclear(char **text, const struct factors *factors, const struct page *page,
                        const struct rule *rule)
{
    size_t *unclear = heap_array(rule->count, sizeof *unclear);
    size_t count = 0;
    size_t same = 0;
    for (const size_t *index = rule->cases; index < rule->cases + rule->count; index++) {
        same += record_is(row_at(page, *index), "verdict", verdict_name(VERDICT_SAME));
        if (record_is(row_at(page, *index), "verdict", verdict_name(VERDICT_UNCLEAR)))
            unclear[count++] = *index;
    }
    if (same)
        text_add(text, " ", "It is the same in %zu of %zu row%s.", same, rule->count,
                 rule->count == 1 ? "" : "s");
    if (count) {
        text_add(text, " ", "It stayed unclear");
        add_rows(text, factors, page, rule, unclear, count);
        text_add(text, "", ".");
    }
    free(unclear);
}

static void add_unlike(char **text, const struct plan *plan, const struct rule *rule)
{
    json_t *names = json_array();
    for (const size_t *index = rule->cases; index < rule->cases + rule->count; index++)
        plan_add_unlike(plan, *index, plan->cases[*index].baseline, plan->settings.baseline, names);
    char *list = view_listed(names, " and ");
    if (*list)
        text_add(text, " ", "The rows also differ in %s, which may be the cause.", list);
    free(list);
    json_decref(names);
}

void view_rule(const struct factors *factors, const struct rule *rule, const char *baseline,
               struct page *page)
{
    const struct plan *plan = factors->plan;
    char *value = page_cell(page, row_at(page, rule->cases[0]),
                            experiment_column_of(plan->experiment, plan->settings.baseline));
    char *text = text_format("Against %s, %s is", baseline, value);
    free(value);
    if (rule->faster.count) {
        text_add(&text, " ", "surely faster");
        add_claim(&text, factors, page, rule, &rule->faster);
    }
    if (rule->slower.count) {
        text_add(&text, rule->faster.count ? ". It is " : " ", "surely slower");
        add_claim(&text, factors, page, rule, &rule->slower);
    }
    text_add(&text, "", "%s.",
             rule->faster.count || rule->slower.count ? "" : " not shown to be faster or slower");
    add_strays(&text, factors, page, rule, &rule->faster);
    add_strays(&text, factors, page, rule, &rule->slower);
    add_unclear(&text, factors, page, rule);
    add_unlike(&text, plan, rule);
    page_text(page, "%s", text);
    free(text);
}
