#include "view/trace.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/warning.h"
#include "experiment/experiments.h"
#include "trace/replay.h"
#include "view/axes.h"
#include "view/plot.h"
#include "view/table.h"

#include <math.h>
#include <stdlib.h>

enum { LINES_MOST = 20 };

static double total(const json_t *rows, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += fmax(0, record_real(json_array_get(rows, i), key));
    return sum;
}

static json_t *diagnose_command(const json_t *rows)
{
    json_t *worst = replay_worst(rows);
    if (!worst)
        return json_null();
    json_t *implied = json_pack("{ss ss si}", "layout", "row", "trans", "NN", "pad", 0);
    json_t *command = json_pack("[ss]", "gemmfault", "diagnose");
    json_t *arguments = experiment_arguments(&experiment_gemm, worst, implied);
    json_array_extend(command, arguments);
    json_decref(arguments);
    json_decref(implied);
    json_decref(worst);
    return command;
}

static json_t *summarise(const json_t *rows, const json_t *runs)
{
    json_t *summary = json_object();
    record_set_count(summary, "runs", json_array_size(runs));
    record_set_real(summary, "calls", total(rows, "calls"));
    /* Rows are in order of time, so the first tells whether any call was measured. */
    const double measured = record_has(json_array_get(rows, 0), "total_seconds") ? 1 : NAN;
    record_set_real(summary, "fresh_calls", measured * total(rows, "fresh_calls"));
    record_set_real(summary, "call_seconds", measured * total(rows, "total_seconds"));
    record_set_real(summary, "call_faults", measured * total(rows, "total_faults"));
    const double known = json_array_size(runs) ? 1 : NAN;
    record_set_real(summary, "run_seconds", known * total(runs, "seconds"));
    record_set_real(summary, "system_seconds", known * total(runs, "system_seconds"));
    record_set_real(summary, "run_faults", known * total(runs, "faults"));
    record_set_real(summary, "call_share",
                    measured * total(rows, "total_seconds") / total(runs, "seconds"));
    /* Concurrent calls count each other's faults; a child that nobody waited for counts in no run.
     */
    const double outside = known * total(runs, "faults") - total(rows, "total_faults");
    record_set_real(summary, "outside_faults",
                    total(rows, "ambiguous_calls") > 0 || outside < 0 ? (double)NAN : outside);
    json_object_set_new(summary, "diagnose",
                        isnan(measured) ? json_null() : diagnose_command(rows));
    return summary;
}

static void give_warnings(json_t *result, const json_t *rows, const json_t *runs)
{
    const char *unobserved = "";
    for (size_t i = 0; !*unobserved && i < json_array_size(runs); i++)
        unobserved = record_text(json_array_get(runs, i), "unobserved");
    if (*unobserved)
        warn(result, WARNING_UNOBSERVED, NULL, "%s", unobserved);
    if (!json_array_size(rows) && *unobserved)
        warn(result, WARNING_NO_CALLS, NULL, "NO CALL WAS SEEN, perhaps for that reason");
    else if (!json_array_size(rows) && json_array_size(runs) && total(runs, "programs") == 0)
        warn(result, WARNING_NO_CALLS, NULL,
             "NO CALL WAS SEEN: the program did not load the preloaded library. It is probably "
             "linked statically, set-user-ID, or built for another libc");
    else if (!json_array_size(rows))
        warn(result, WARNING_NO_CALLS, NULL,
             "NO CALL WAS SEEN. If the program does multiply matrices, its BLAS is probably "
             "static, or a launcher cleared the environment");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (record_real(row, "ambiguous_calls") > 0)
            warn(result, WARNING_CONCURRENT_CALLS, row,
                 "calls ran at the same time in one process and counted each other's faults, so "
                 "total_faults is ambiguous and may be too high");
        if (record_is(row, "routine", "other"))
            warn(result, WARNING_SHAPES_OVERFLOW, row,
                 "there were too many shapes to keep apart; the rest are summed under 'other'");
        else if (!record_has(row, "n"))
            warn(result, WARNING_UNKNOWN_WIDTH, row,
                 "the width of the integers of %s could not be established, so its calls are timed "
                 "but their shapes are not read",
                 record_text(row, "blas"));
    }
}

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

static void view_summary(const json_t *summary, struct page *page)
{
    if (record_count(summary, "runs") > 1)
        page_fact(page, "merged", "%zu traces; the figures are their sums",
                  record_count(summary, "runs"));
    if (!record_has(summary, "call_seconds"))
        page_fact(page, "in measured calls", "there were none, in a run of %s s",
                  text_number(record_real(summary, "run_seconds")).text);
    else
        page_fact(page, "in measured calls", "%s s of the run's %s s (%s%%), and %s faults",
                  text_number(record_real(summary, "call_seconds")).text,
                  text_number(record_real(summary, "run_seconds")).text,
                  text_number(100 * record_real(summary, "call_share")).text,
                  text_number(record_real(summary, "call_faults")).text);
    if (record_has(summary, "outside_faults"))
        page_fact(page, "outside them", "%s faults",
                  text_number(record_real(summary, "outside_faults")).text);
    else
        page_fact(page, "outside them", "unclear, of %s faults in all",
                  text_number(record_real(summary, "run_faults")).text);
    page_fact(page, "system time",
              "%s s over all threads, roughly the most that a remedy could save",
              text_number(record_real(summary, "system_seconds")).text);
    if (record_real(summary, "fresh_calls") < record_real(summary, "calls") / 2)
        page_text(page, "An output that is not fresh at the call may have faulted just before it, "
                        "outside these calls: np.dot, for one, clears its output first. gemmfault "
                        "tune covers those faults too.");
    if (record_has(summary, "diagnose")) {
        char *command = value_command(json_object_get(summary, "diagnose"));
        page_text(page, "To examine the worst shape:");
        page_code(page, command);
        free(command);
    }
}

void view_trace(const struct plan *plan, struct page *page)
{
    json_t *rows = json_object_get(page->result, "rows");
    const json_t *runs = json_object_get(page->result, "controls");
    json_object_set_new(page->result, "summary", summarise(rows, runs));
    give_warnings(page->result, rows, runs);
    if (json_array_size(rows))
        view_shapes(plan, page, rows);
    else
        page_text(page, "No gemm or syrk call was seen, so this trace says nothing about them.");
    view_summary(json_object_get(page->result, "summary"), page);
    view_bars(plan->experiment, page, value_of_spaced("routine n m k"));
}
