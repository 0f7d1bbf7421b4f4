#include "view/tune.h"

#include "base/record.h"
#include "base/text.h"
#include "experiment/experiments.h"
#include "view/plot.h"
#include "view/table.h"

#include <stdlib.h>

static void view_ranking(const struct tuning *tuning, struct page *page)
{
    const json_t *rows = record_get(page->result, "rows");
    json_t *ranked = json_array();
    for (size_t i = 0; i < tuning->count; i++)
        json_array_append(ranked, json_array_get(rows, tuning->ranked[i].index));
    json_t *columns =
        value_of_spaced("id candidate trials seconds faults peak_rss_mib speedup speedup_interval");
    page_table(page, json_incref(page->columns_chosen ? page->columns : columns), ranked);
    view_reasons(page, ranked);
    json_decref(columns);
    json_decref(ranked);
}

static void view_best(const struct tuning *tuning, struct page *page)
{
    const struct entrant *best = &tuning->leader;
    char *speedup = view_interval(best->speedup, " times faster");
    page_text(page, "Best: %s, on fresh runs %s, with a peak of %s MiB against %s MiB.%s",
              best->name, speedup, text_number(best->peak_mib).text,
              text_number(tuning->plain_peak_mib).text,
              best->changes_rounding ? " Another thread count can change rounding." : "");
    char *line = value_command(best->prefix);
    char *program = value_command(tuning->program);
    text_add(&line, " ", "%s", program);
    page_code(page, line);
    free(program);
    free(line);
    free(speedup);
}

void view_tuning(const struct tuning *tuning, struct page *page)
{
    view_ranking(tuning, page);
    char *speedup = view_interval(tuning->leader.speedup, " times");
    switch (tuning->outcome) {
    case TUNING_STOPPED:
        page_text(page, "Stopped without a conclusion, at a plain run: %s.", tuning->reason);
        break;
    case TUNING_NO_LEADER:
        page_text(page, "Nothing was shown to help.");
        break;
    case TUNING_LEADER_FAILED:
        page_text(page, "Nothing is recommended: %s was in the lead, but %s.", tuning->leader.name,
                  tuning->reason);
        break;
    case TUNING_UNCONFIRMED:
        page_text(page, "Nothing was shown to help: on fresh runs the leader, %s, gave %s.",
                  tuning->leader.name, speedup);
        break;
    case TUNING_BEST:
        view_best(tuning, page);
        break;
    }
    free(speedup);
    view_bars(&experiment_program, page, value_of_spaced("candidate"));
}
