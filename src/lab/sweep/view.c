#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "lab/gemm/gemm.h"
#include "lab/sweep/answer.h"
#include "output/views/views.h"

#include <stdlib.h>
#include <string.h>

/* Milliseconds a call, from OpenBLAS issue 3197. The options are those that differ from our
 * defaults. */
static const struct published {
    const char *options;
    double laptop_ms, server_ms;
} figures[] = {
    {"--threads max --huge yes", 7.29, 2.11},
    {"--threads max --huge yes --prefault memset", 2.16, 2.34},
    {"--threads max --huge no", 7.02, 5.68},
    {"--threads max --huge no --prefault memset", 4.49, 3.4},
    {"-k 1024 --threads max --huge yes", 28.5, 12.3},
    {"-k 1024 --threads max --huge yes --prefault memset", 24.7, 12.2},
    {"-k 1024 --threads max --huge no", 30.1, 15.3},
    {"-k 1024 --threads max --huge no --prefault memset", 26.9, 13.1},
    {"--threads 1 --huge yes", 4.55, 4.98},
    {"--threads 1 --huge yes --prefault memset", 4.69, 5.16},
    {"--threads 1 --huge no", 6.08, 6.03},
    {"--threads 1 --huge no --prefault memset", 6.6, 6.19},
    {"-k 1024 --threads 1 --huge yes", 91.1, 103.7},
    {"-k 1024 --threads 1 --huge yes --prefault memset", 91, 104.5},
    {"-k 1024 --threads 1 --huge no", 92.7, 107.3},
    {"-k 1024 --threads 1 --huge no --prefault memset", 93.4, 107.6},
};

/* Any BLAS may be set beside them. NULL for a case that was not published. */
static const struct published *figures_for(const json_t *given, const json_t *machine)
{
    json_t *row = json_deep_copy(given);
    /* Under a quota, that is all the threads that can run. */
    if (record_real(row, "threads") > 1 &&
        record_real(row, "threads") == floor(record_real(machine, "cpu_quota")))
        record_set_text(row, "threads", "max");
    json_t *usual = experiment_defaults(&experiment_gemm);
    json_object_set(usual, "blas", record_get(row, "blas"));
    json_t *arguments = experiment_arguments(&experiment_gemm, row, usual);
    char *options = value_command(arguments);
    const struct published *found = NULL;
    for (size_t i = 0; i < LENGTH(figures); i++)
        if (strcmp(options, figures[i].options) == 0)
            found = &figures[i];
    free(options);
    json_decref(arguments);
    json_decref(usual);
    json_decref(row);
    return found;
}

/* Returns what view_rows() does. */
static char *view_with_published(const struct plan *plan, struct page *page)
{
    const json_t *rows = record_get(page->result, "rows");
    json_t *lines = json_array();
    for (size_t i = 0; plan->settings.preset && i < json_array_size(rows); i++) {
        json_t *line = json_copy(json_array_get(rows, i));
        const struct published *published = figures_for(line, plan_machine(plan));
        record_set_real(line, "i7_9750h_ms", published ? published->laptop_ms : (double)NAN);
        record_set_real(line, "epyc_7402p_ms", published ? published->server_ms : (double)NAN);
        json_array_append_new(lines, line);
    }
    const bool beside =
        rows_first_with(lines, "i7_9750h_ms") && !page->columns_chosen && !page->request.pivot;
    char *baseline = view_rows(plan, page, beside ? lines : record_get(page->result, "rows"),
                               beside ? "i7_9750h_ms epyc_7402p_ms" : "");
    if (beside)
        page_text(page, "The columns i7_9750h_ms and epyc_7402p_ms were measured by the reporter "
                        "of OpenBLAS issue 3197, with mitigations on. There, max was 12 threads on "
                        "a Core i7-9750H, and 24 on an EPYC 7402P.");
    json_decref(lines);
    return baseline;
}

static char *level_text(const struct page *page, const struct factor *factor, size_t level)
{
    return page_cell(page, json_array_get(record_get(page->result, "rows"), factor->example[level]),
                     array_text(factor->axes, 0));
}

static void view_effect(const struct effect *effect, struct page *page)
{
    char *value = level_text(page, effect->factor, effect->level);
    char *baseline = level_text(page, effect->factor, effect->baseline);
    char *speedup = view_interval(effect->speedup, "");
    char *text = text_format("%s against %s: %s", value, baseline, speedup);
    char *depends = view_listed(effect->depends_on, " and ");
    char *along = view_listed(effect->along_with, " and ");
    if (*depends)
        text_add(&text, ", ", "but %s to %s, depending on %s", text_number(effect->least).text,
                 text_number(effect->most).text, depends);
    if (*along)
        text_add(&text, "; ", "the rows also differ in %s", along);
    page_fact(page, effect->factor->name, "%s", text);
    free(along);
    free(depends);
    free(text);
    free(speedup);
    free(baseline);
    free(value);
}

/* Of a factor with many levels, only the largest. */
static void view_effects(const struct answer *answer, struct page *page)
{
    enum { LEVELS_SHOWN = 5 };
    size_t *shown = heap_array(answer->factors.count, sizeof *shown);
    page_text(page,
              "The speedup that each axis gives, averaged over the others, largest effect first:");
    for (const struct effect *effect = answer->effects.items;
         effect < answer->effects.items + answer->effects.count; effect++)
        if (shown[effect->factor - answer->factors.items]++ < LEVELS_SHOWN)
            view_effect(effect, page);
    for (size_t f = 0; f < answer->factors.count; f++)
        if (shown[f] > LEVELS_SHOWN)
            page_fact(page, answer->factors.items[f].name,
                      "%zu smaller effects are in --format json", shown[f] - LEVELS_SHOWN);
    free(shown);
}

void view_answer(const struct answer *answer, struct page *page)
{
    enum { RULES_SHOWN = 6 };
    const struct plan *plan = answer->factors.plan;
    char *baseline = view_with_published(plan, page);
    if (!baseline || !answer->rules.count || (page->columns_chosen && !page->is_report)) {
        view_outcome(plan->experiment, page, baseline);
        free(baseline);
        return;
    }
    view_headline(plan->experiment, page, baseline);
    page->concluding = true;
    for (size_t i = 0; i < answer->rules.count && i < RULES_SHOWN; i++)
        view_rule(&answer->factors, &answer->rules.items[i], baseline, page);
    if (answer->rules.count > RULES_SHOWN)
        page_text(page, "--format json has the rules for the other %zu values.",
                  answer->rules.count - RULES_SHOWN);
    if (answer->factors.count > 1 && answer->effects.count)
        view_effects(answer, page);
    page->concluding = false;
    free(baseline);
}
