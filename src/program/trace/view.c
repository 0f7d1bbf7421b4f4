#include "base/record.h"
#include "output/views/views.h"
#include "program/run/run.h"
#include "program/trace/tracing.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS_MOST = 32 };

static const char *how_much(double part, const struct run_cost *sum)
{
    const double share = part / sum->seconds;
    if (share >= 0.9)
        return "Nearly all of that is";
    return share >= 0.5 ? "Most of that is" : "Much of that is";
}

static char *verdict_sentence(const struct tracing *tracing)
{
    const struct run_cost *sum = &tracing->sum;
    switch (tracing->verdict) {
    case TRACE_REFAULTS:
        return text_format(
            "%s refaults: memory that was freed, given back to the kernel, and faulted in again.",
            how_much(sum->refault_seconds + sum->call_seconds, sum));
    case TRACE_FIRST_TOUCH:
        return text_format("%s first touches: memory that the program needs, faulted in once.",
                           how_much(sum->first_touch_seconds, sum));
    case TRACE_GEMM_FAULTS:
        return text_copy("Much of that is inside BLAS calls, where pages of a fresh output fault "
                         "more than once.");
    case TRACE_UNEXPLAINED:
        return text_copy("Most of it is unexplained: it is in no block of 64 KiB or more that was "
                         "seen to be allocated.");
    case TRACE_NOT_FAULTS:
    case TRACE_UNPRICED:
        break;
    }
    if (tracing->failure)
        return text_format("But the program %s, so whether they matter in a whole run is unclear.",
                           tracing->failure);
    if (sum->startup_seconds < sum->seconds / 2)
        return text_copy("They are not the problem.");
    return text_copy("That is mostly start-up; in the work itself they are not the problem.");
}

static void view_verdict(const struct tracing *tracing, struct page *page)
{
    const struct run_cost *worst = tracing->worst;
    char *sentence = verdict_sentence(tracing);
    if (tracing->runs == 1)
        page_text(page, "Page faults cost about %s of this %s run. %s",
                  view_seconds(worst->seconds).text, view_seconds(worst->run_seconds).text,
                  sentence);
    else
        page_text(
            page,
            "Page faults cost each of %zu ranks about %s to %s of this %s job, and %s in all. %s",
            tracing->runs, view_seconds(tracing->least_seconds).text,
            view_seconds(worst->seconds).text, view_seconds(tracing->job_seconds).text,
            view_seconds(tracing->sum.seconds).text, sentence);
    free(sentence);
}

static void view_hint(const struct tracing *tracing, struct page *page)
{
    if (tracing->hint == HINT_TINY_CALLS)
        page_text(page,
                  "The program makes %s tiny BLAS calls. Fewer and larger ones, or a batched "
                  "routine, may help.",
                  text_number(tracing->calls.tiny).text);
    else if (tracing->hint == HINT_SPINNING)
        page_text(page,
                  "Its threads spend %s spinning, as idle BLAS threads do between calls. Fewer "
                  "threads may be as fast: try OMP_NUM_THREADS=1.",
                  view_seconds(tracing->sum.spinning_seconds).text);
}

static const json_t *costliest_place(const struct tracing *tracing)
{
    for (size_t i = 0; i < tracing->site_count; i++)
        if (!tracing->sites[i].is_startup)
            return tracing->sites[i].frame;
    return NULL;
}

static void view_lack_of_lines(const struct tracing *tracing, struct page *page)
{
    const json_t *place = costliest_place(tracing);
    if (!place || record_has(place, "line") || tracing->sum.unresolved ||
        (tracing->verdict != TRACE_REFAULTS && tracing->verdict != TRACE_FIRST_TOUCH))
        return;
    page_text(page, record_flag(place, "own")
                        ? "To see lines, compile the program with -g."
                        : "The costliest site is in a library or an interpreter. Lines are shown "
                          "only for Python, and for C, C++ and Fortran with -g.");
}

static void view_step(const struct tracing *tracing, struct page *page)
{
    const struct brief saving = view_seconds(tracing->saving.middle);
    const json_t *place = costliest_place(tracing);
    if (tracing->step == NEXT_FIX && record_flag(place, "own"))
        page_text(page,
                  "Reuse the memory instead of allocating it anew, or save about %s with no edit:",
                  saving.text);
    else if (tracing->step == NEXT_FIX)
        page_text(page, "Recycling the memory would save about %s, with no edit:", saving.text);
    else if (tracing->step == NEXT_DIAGNOSE)
        page_text(page, "To find the mechanism and its cure for the worst shape:");
    else if (tracing->verdict == TRACE_REFAULTS)
        page_text(page, "Keep that memory instead of giving it back. fix would not, since it is "
                        "the program's own mappings, or blocks that shrink, are hardly written, or "
                        "would cost as much to clear. "
                        "To see whether any setting helps:");
    else if (tracing->verdict == TRACE_FIRST_TOUCH && tracing->step == NEXT_NOTHING)
        page_text(page, "It is in huge pages already, so only needing less memory would help.");
    else if (tracing->verdict == TRACE_FIRST_TOUCH && tracing->saving.middle > 0.001)
        page_text(page, "Recycling would save only about %s, but huge pages may help. To find out:",
                  saving.text);
    else if (tracing->verdict == TRACE_FIRST_TOUCH)
        page_text(page, "Recycling cannot help, but huge pages may. To find out:");
    else if (tracing->step == NEXT_TUNE)
        page_text(page, "To see whether any setting helps:");
}

static void view_next(const struct tracing *tracing, struct page *page)
{
    view_step(tracing, page);
    if (tracing->step == NEXT_NOTHING)
        return;
    char *command =
        tracing->next
            ? value_command(tracing->next)
            : text_format("gemmfault %s -- PROGRAM  # these traces are of different commands",
                          tracing->step == NEXT_FIX ? "fix" : "tune");
    page_code(page, command);
    free(command);
}

/* Of very many, those that are left out are in the other formats. */
static void view_ranks(const struct tracing *tracing, struct page *page)
{
    const json_t *ranks = record_get(page->result, "ranks");
    json_t *lines = json_array();
    for (size_t i = 0; i < tracing->runs; i++) {
        json_t *line = json_copy(json_array_get(ranks, i));
        const bool worst = tracing->sum.is_priced && &tracing->costs[i] == tracing->worst;
        record_set_text(line, "note", worst ? "worst" : "");
        if (i < RANKS_MOST || worst)
            json_array_append(lines, line);
        json_decref(line);
    }
    json_t *columns = tracing_columns("ranks");
    json_array_append_new(columns, json_string("note"));
    page_heading(page, "Ranks");
    page_table(page, columns, lines);
    if (json_array_size(lines) < tracing->runs)
        page_text(page,
                  "--table ranks --format tsv lists all %zu. The figures above are their sums.",
                  tracing->runs);
    json_decref(lines);
}

void view_tracing(const struct tracing *tracing, struct page *page)
{
    page->title = program_title(tracing->plan);
    if (tracing->sum.is_priced) {
        view_verdict(tracing, page);
        view_sites(tracing, page);
        view_lack_of_lines(tracing, page);
        view_site_plot(tracing, page);
    } else {
        page_text(page, "This trace has no sites or prices, so there is no verdict; trace the "
                        "program again for one.");
        view_bars(tracing->plan->experiment, page,
                  text_copy("The time of the BLAS calls, by shape"),
                  json_incref(record_get(page->result, "rows")), value_of_spaced("routine n m k"));
    }
    view_hint(tracing, page);
    view_next(tracing, page);
    if (page->columns_chosen || strcmp(page->table, "rows") != 0) {
        page_table(page, json_incref(page->columns), record_get(page->result, page->table));
    } else {
        view_calls(tracing, page);
        if (tracing->runs > 1)
            view_ranks(tracing, page);
    }
    if (tracing->sum.is_priced)
        page_text(
            page,
            "Costs are estimates, from %sthe bytes that faulted and their price on this machine.",
            tracing->sum.sampled ? "a sample of " : "");
    view_stacks(tracing, page);
}
