#include "view/trace.h"

#include "base/record.h"
#include "base/text.h"
#include "experiment/experiments.h"
#include "view/axes.h"
#include "view/plot.h"
#include "view/table.h"

#include <math.h>
#include <stdlib.h>

enum { LINES_MOST = 20 };

static void view_shapes(const struct plan *plan, struct page *page, json_t *rows)
{
    json_t *varying = view_varying_axes(&experiment_trace, rows);
    json_t *columns = value_of_spaced(
        "id routine n m k beta calls total_seconds fresh_calls total_faults huge_share");
    json_t *lines = json_array();
    json_t *looks = json_object();
    for (size_t i = 0; i < json_array_size(rows) && i < LINES_MOST; i++) {
        json_t *line = json_copy(json_array_get(rows, i));
        if (record_has(line, "huge_share"))
            record_give_text(line, "huge_share",
                             text_format("~%.0f%%", 100 * record_real(line, "huge_share")));
        json_array_append_new(lines, line);
        char *look =
            text_format("%s %g %g %g %g", record_text(line, "routine"), record_real(line, "n"),
                        record_real(line, "m"), record_real(line, "k"), record_real(line, "beta"));
        json_object_set_new(looks, look, json_null());
        free(look);
    }
    /* Further axes only where lines would otherwise look the same. */
    json_t *telling = value_of_spaced(
        json_object_size(looks) < json_array_size(lines) ? "layout trans pad blas" : "");
    json_decref(looks);
    for (size_t i = 0; i < json_array_size(telling); i++)
        if (array_holds(varying, array_text(telling, i)))
            json_array_append(columns, json_array_get(telling, i));
    page_table(page, json_incref(page->columns_chosen ? page->columns : columns),
               page->columns_chosen ? rows : lines);
    char *more = json_array_size(rows) > LINES_MOST && !page->columns_chosen
                     ? text_format(" %zu more shapes are in the other formats.",
                                   json_array_size(rows) - LINES_MOST)
                     : text_copy("");
    page_text(page,
              "Calls with an output under %s and little work are only counted (-). huge_share (~) "
              "is from a sample of the calls.%s",
              text_size((double)plan->settings.min_size).text, more);
    free(more);
    json_decref(telling);
    json_decref(lines);
    json_decref(columns);
    json_decref(varying);
}

static void view_summary(const struct tracing *tracing, struct page *page)
{
    if (tracing->runs > 1)
        page_fact(page, "merged", "%zu traces; the figures are their sums", tracing->runs);
    if (isnan(tracing->call_seconds))
        page_fact(page, "in measured calls", "there were none, in a run of %s s",
                  text_number(tracing->run_seconds).text);
    else
        page_fact(page, "in measured calls", "%s s of the run's %s s (%s%%), and %s faults",
                  text_number(tracing->call_seconds).text, text_number(tracing->run_seconds).text,
                  text_number(100 * tracing->call_seconds / tracing->run_seconds).text,
                  text_number(tracing->call_faults).text);
    if (!isnan(tracing->outside_faults))
        page_fact(page, "outside them", "%s faults", text_number(tracing->outside_faults).text);
    else
        page_fact(page, "outside them", "unclear, of %s faults in all",
                  text_number(tracing->run_faults).text);
    page_fact(page, "system time",
              "%s s over all threads, roughly the most that a remedy could save",
              text_number(tracing->system_seconds).text);
    if (tracing->mostly_resident)
        page_text(page, "An output that is not fresh at the call may have faulted just before it, "
                        "outside these calls: np.dot, for one, clears its output first. gemmfault "
                        "tune covers those faults too.");
    if (tracing->diagnose) {
        char *command = value_command(tracing->diagnose);
        page_text(page, "To examine the worst shape:");
        page_code(page, command);
        free(command);
    }
}

void view_tracing(const struct tracing *tracing, struct page *page)
{
    const struct plan *plan = tracing->plan;
    json_t *rows = record_get(page->result, "rows");
    if (json_array_size(rows))
        view_shapes(plan, page, rows);
    else
        page_text(page, "No gemm or syrk call was seen, so this trace says nothing about them.");
    view_summary(tracing, page);
    view_bars(plan->experiment, page, value_of_spaced("routine n m k"));
}
