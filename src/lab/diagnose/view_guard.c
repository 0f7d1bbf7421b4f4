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
    json_t *line = json_copy(pair->with->row);
    record_set_text(line, "pays", payoff_name(pair->pays));
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (record_count(json_array_get(lines, i), "id") == record_count(line, "id"))
            json_array_remove(lines, i);
    json_array_append_new(lines, line);
}

static void view_limits(const struct guard_rule *rule, const char *beta, struct page *page)
{
    if (!rule->holds) {
        const bool outweighed = rule->small.pays == PAYS && rule->huge.with->ran;
        page_fact(page, beta, "%s",
                  outweighed ? "It pays in small pages, but loses as much in huge ones, and a "
                               "library cannot tell which C will get."
                  : rule->small.pays == PAYS_NOT ? "It does not pay."
                                                 : "It is unclear whether it pays.");
        return;
    }
    char *text =
        text_format("It pays from %s up%s.", text_size(rule->pays_from_bytes).text,
                    rule->sizes.below.unfinished     ? ", and the walk down was cut short"
                    : isnan(rule->sizes.below.stops) ? ", and no smaller size was seen not to"
                                                     : "");
    if (guard_bytes_at(rule->least) > rule->pays_from_bytes)
        text_add(&text, " ",
                 "Below %s, the test would take over %g%% of a call on resident memory.",
                 text_size(guard_bytes_at(rule->least)).text, 100 * GUARD_SHARE_MOST);
    if (rule->depths.count)
        text_add(&text, " ", "It pays up to a k of %.0f%s.", rule->depths.above.pays,
                 rule->depths.above.unfinished ? ", and the walk up was cut short"
                 : isnan(rule->k_most)         ? ", and no larger one was seen not to"
                                               : "");
    page_fact(page, beta, "%s", text);
    free(text);
}

void view_guard(const struct guard *guard, struct page *page)
{
    json_t *lines = json_array();
    for (const struct guard_rule *rule = guard->rules; rule < guard->rules + BETA_KINDS; rule++) {
        add_line(lines, &rule->small);
        for (size_t i = 0; i < rule->sizes.count; i++)
            add_line(lines, &rule->sizes.points[i].pair);
        for (size_t i = 0; i < rule->depths.count; i++)
            add_line(lines, &rule->depths.points[i].pair);
        add_line(lines, &rule->huge);
    }
    add_line(lines, &guard->resident_least);
    add_line(lines, &guard->resident);
    page_heading(page, "A guarded prefault, against none");
    view_limits(&guard->rules[BETA_NOT_ZERO], "beta not 0", page);
    view_limits(&guard->rules[BETA_ZERO], "beta 0", page);
    if (guard->resident.with->ran) {
        char *text = text_format("On resident memory it takes %s us, which is %s%% of this call",
                                 text_number(guard_test_us(&guard->resident)).text,
                                 text_number(100 * guard_test_share(&guard->resident)).text);
        if (guard->resident_least.with->ran)
            text_add(&text, ", ", "and %s%% of the smallest in the rule",
                     text_number(100 * guard_test_share(&guard->resident_least)).text);
        page_fact(page, "the test", "%s.", text);
        free(text);
    }
    if (json_array_size(lines))
        page_table(page, value_of_spaced("beta n m k huge start speedup speedup_interval pays"),
                   lines);
    json_decref(lines);
}
