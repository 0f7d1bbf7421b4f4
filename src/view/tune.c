#include "view/tune.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "view/table.h"

#include <math.h>
#include <stdlib.h>

static json_t *ranked_rows(const json_t *rows)
{
    json_t *ranked = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (!text_among(record_text(row, "role"), "plain candidate"))
            continue;
        size_t place = 0;
        while (
            place < json_array_size(ranked) &&
            record_has(json_array_get(ranked, place), "seconds") &&
            !(record_real(json_array_get(ranked, place), "seconds") > record_real(row, "seconds")))
            place++;
        json_array_insert(ranked, place, row);
    }
    return ranked;
}

static void view_winner(const struct plan *plan, const json_t *row, const json_t *plain,
                        struct page *page)
{
    json_t *best = json_pack("{ss sO}", "candidate", record_text(row, "candidate"), "command",
                             json_object_get(row, "command"));
    row_set_interval(best, "speedup", row_interval(row, "speedup"));
    record_set_real(best, "peak_rss_mib", record_real(row, "peak_rss_mib"));
    record_set_real(best, "plain_peak_rss_mib", record_real(plain, "peak_rss_mib"));
    json_object_set_new(page->result, "best", best);

    char *speedup = view_interval(row_interval(row, "speedup"), " times faster");
    page_text(page, "Best: %s, on fresh runs %s, with a peak of %s MiB against %s MiB.%s",
              record_text(row, "candidate"), speedup,
              text_number(record_real(row, "peak_rss_mib")).text,
              text_number(record_real(plain, "peak_rss_mib")).text,
              text_starts(record_text(row, "candidate"), "threads-")
                  ? " Another thread count can change rounding."
                  : "");
    json_t *words = json_array();
    json_array_extend(words, json_object_get(row, "command"));
    json_array_extend(words, json_object_get(plan->header, "program"));
    char *line = value_command(words);
    page_code(page, line);
    json_decref(words);
    free(line);
    free(speedup);
}

void view_tune(const struct plan *plan, struct page *page)
{
    json_t *rows = json_object_get(page->result, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *prefix = json_object_get(plan->cases[i].extra, "prefix");
        json_object_set(json_array_get(rows, i), "command", prefix ? prefix : json_null());
    }
    json_object_set_new(page->result, "best", json_null());
    json_t *ranked = ranked_rows(rows);
    json_t *columns =
        value_of_spaced("id candidate trials seconds faults peak_rss_mib speedup speedup_interval");
    page_table(page, json_incref(page->columns_chosen ? page->columns : columns), ranked);
    view_reasons(page, ranked);
    json_decref(columns);
    json_decref(ranked);

    const json_t *row = json_array_get(rows, plan_find_role(plan, "confirm"));
    char *speedup = view_interval(row_interval(row, "speedup"), " times");
    const json_t *plain = json_array_get(rows, plan_find_role(plan, row ? "plain-again" : "plain"));
    if (plain && !row_is_ok(plain))
        page_text(page, "Stopped without a conclusion, at a plain run: %s.",
                  record_text(plain, "reason"));
    else if (record_is(row, "verdict", "faster"))
        view_winner(plan, row, plain, page);
    else if (record_has(row, "reason"))
        page_text(page, "Nothing is recommended: %s was in the lead, but %s.",
                  record_text(row, "candidate"), record_text(row, "reason"));
    else if (row)
        page_text(page, "Nothing was shown to help: on fresh runs the leader, %s, gave %s.",
                  record_text(row, "candidate"), speedup);
    else
        page_text(page, "Nothing was shown to help.");
    free(speedup);
    page->plot_request = "bars";
    view_plot(plan->experiment, page);
}
