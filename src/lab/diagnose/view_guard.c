#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "lab/diagnose/guard.h"
#include "output/views/views.h"

#include <stdlib.h>

static void add_line(json_t *lines, const struct trial_pair *pair)
{
    if (!pair->with->ran)
        return;
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (record_count(json_array_get(lines, i), "id") == record_count(pair->with->row, "id"))
            return;
    json_t *line = json_copy(pair->with->row);
    record_set_text(line, "pays", payoff_name(pair->pays));
    json_array_append_new(lines, line);
}

static void view_limits(const struct guard_rule *rule, const char *beta, struct page *page)
{
    if (!rule->is_worth_it) {
        const bool outweighed = rule->small.pays == PAYS && rule->huge.with->ran;
        page_fact(page, beta, "%s",
                  outweighed ? "It pays in small pages, but loses as much in huge ones, and a "
                               "library cannot tell which C will get."
                  : rule->small.pays == PAYS_NOT ? "It does not pay."
                                                 : "It is unclear whether it pays.");
        return;
    }
    char *text =
        text_format("It pays for a C of %s and more%s.", text_size(rule->pays_from_bytes).text,
                    isnan(rule->sizes.below.stops) ? ", and perhaps for less" : "");
    if (rule->depths.count)
        text_add(&text, " ", "It pays up to a k of %.0f%s.", rule->depths.above.pays,
                 isnan(rule->depths.above.stops) ? ", and perhaps beyond" : "");
    if (rule->cheap.with->ran)
        text_add(&text, " ", "The test takes %s%% of a resident call at %s.",
                 text_number(100 * guard_test_share(&rule->cheap)).text,
                 text_size(guard_bytes(&rule->cheap)).text);
    if (rule->dear.with->ran)
        text_add(&text, " ", "At %s the test takes %s%%, and the rule allows it %g%%.",
                 text_size(guard_bytes(&rule->dear)).text,
                 text_number(100 * guard_test_share(&rule->dear)).text, 100 * GUARD_SHARE_MOST);
    page_fact(page, beta, "%s", text);
    free(text);
}

void view_guard(const struct guard *guard, struct page *page)
{
    json_t *lines = json_array();
    for (const struct guard_rule *rule = guard->rules; rule < guard->rules + BETA_KINDS; rule++) {
        for (size_t i = 0; i < rule->sizes.count; i++)
            add_line(lines, &rule->sizes.points[i].pair);
        for (size_t i = 0; i < rule->depths.count; i++)
            add_line(lines, &rule->depths.points[i].pair);
        add_line(lines, &rule->small);
        add_line(lines, &rule->huge);
        add_line(lines, &rule->dear);
        add_line(lines, &rule->cheap);
    }
    add_line(lines, &guard->resident);
    page_heading(page, "A prefault after a test of whether C is fresh, against none");
    view_limits(&guard->rules[BETA_NOT_ZERO], "beta not 0", page);
    view_limits(&guard->rules[BETA_ZERO], "beta 0", page);
    if (guard->resident.with->ran)
        page_fact(page, "the test",
                  "It takes %s us of a resident call of %s ms, at your shape with beta %g, which "
                  "is %s%%.",
                  text_number(guard_test_us(&guard->resident)).text,
                  text_number(guard->resident.with->ms).text, guard->resident.with->shape.beta,
                  text_number(100 * guard_test_share(&guard->resident)).text);
    if (json_array_size(lines))
        page_table(
            page,
            value_of_spaced("beta n m k huge start ms prefault_ms speedup speedup_interval pays"),
            lines);
    json_decref(lines);
}
