#include "base/record.h"
#include "output/views/views.h"
#include "program/run/run.h"
#include "program/trace/tracing.h"

#include <stdlib.h>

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
    case TRACE_FRAGMENTATION:
        return text_format(
            "%s new memory that is taken while freed memory is not being reused: the "
            "heap keeps growing past its holes.",
            how_much(sum->stranded_seconds, sum));
    case TRACE_FILE_FAULTS:
        return text_format("%s the wait for %s major faults, which read a mapped file or swap from "
                           "the disk.",
                           how_much(sum->file_seconds, sum), text_number(sum->major_faults).text);
    case TRACE_GEMM_FAULTS:
        return text_copy("Much of that is inside BLAS calls, where pages of a fresh output fault "
                         "more than once.");
    case TRACE_UNEXPLAINED:
        return text_copy("Most of it is unexplained: it is in no memory that was seen to be "
                         "allocated.");
    case TRACE_NOT_FAULTS:
    case TRACE_UNPRICED:
        break;
    }
    if (tracing->failure)
        return text_format("But the program %s, so whether they matter in a whole run is unclear.",
                           tracing->failure);
    if (tracing->worst->run->watched && sum->busy_seconds < sum->run_seconds / 100)
        return text_copy("It was idle, so whether they matter in its work is unclear.");
    if (!tracing->is_complete && !tracing->period.region)
        return text_copy("So far they are not the problem.");
    if (sum->startup_seconds <= sum->seconds / 2)
        return text_copy("They are not the problem.");
    return text_copy("That is mostly start-up; in the work itself they are not the problem.");
}

/* As in "this 3.0 s run". The caller frees it. */
static char *extent(const struct tracing *tracing, const char *noun)
{
    const struct brief seconds = view_seconds(tracing->job_seconds);
    if (tracing->period.region)
        return text_format("the %s in '%s'", seconds.text, tracing->period.region);
    if (tracing->period.from > 0 || isfinite(tracing->period.to))
        return text_format("the %s from second %g of this %s", seconds.text, tracing->period.from,
                           noun);
    if (tracing->worst->run->watched)
        return text_format("the %s that were watched", seconds.text);
    return text_format(tracing->is_complete ? "this %s %s" : "the first %s of this %s",
                       seconds.text, noun);
}

static void view_verdict(const struct tracing *tracing, struct page *page)
{
    const struct run_cost *worst = tracing->worst;
    char *sentence = verdict_sentence(tracing);
    char *whole = extent(tracing, tracing->runs == 1 ? "run" : "job");
    if (tracing->runs == 1 &&
        worst->busy_seconds + worst->file_seconds < 0.8 * worst->run_seconds - 0.05)
        text_add(&whole, ", ", "in which it was busy for %s",
                 view_seconds(worst->busy_seconds).text);
    if (tracing->allocator && tracing->verdict != TRACE_NOT_FAULTS)
        text_add(&sentence, " ", "It is in the allocator that %s has built in.",
                 tracing->allocator->owner);
    if (tracing->runs > 1 && worst->run->ranks > (double)tracing->runs)
        text_add(&sentence, " ", "The job had %.0f ranks.", worst->run->ranks);
    if (tracing->runs == 1)
        page_text(page, "Page faults cost about %s of %s. %s", view_seconds(worst->seconds).text,
                  whole, sentence);
    else
        page_text(page,
                  "Page faults cost each of %zu ranks about %s to %s of %s, and %s in all. %s",
                  tracing->runs, view_seconds(tracing->least_seconds).text,
                  view_seconds(worst->seconds).text, whole, view_seconds(tracing->sum.seconds).text,
                  sentence);
    free(whole);
    free(sentence);
}

static void view_setup(const struct tracing *tracing, struct page *page)
{
    if (!isnan(tracing->setup_seconds))
        page_text(page,
                  "The first touches are set-up, and are over after %g s. From then on faults cost "
                  "about %s of %s of busy time. --from %g concludes about that part alone.",
                  tracing->setup_seconds, view_seconds(tracing->steady.seconds).text,
                  view_seconds(tracing->steady.busy_seconds).text, tracing->setup_seconds);
}

/* Where a process other than the first took most of the faults. */
static void view_family(const struct tracing *tracing, struct page *page)
{
    const struct traced_run *run = tracing->worst->run;
    if (tracing->runs == 1 && run->process_count > 2 && tracing->verdict != TRACE_NOT_FAULTS &&
        run->processes[0].faults < run_last_tick(run)->faults / 2)
        page_text(page, "%zu processes were seen; --table processes lists them.",
                  run->process_count);
}

/* Unless faults in them matter, the calls are shown only to one who asks. */
static bool calls_matter(const struct tracing *tracing)
{
    return !tracing->sum.is_priced || tracing->verdict == TRACE_GEMM_FAULTS ||
           tracing->hint == HINT_TINY_CALLS ||
           (tracing->verdict != TRACE_NOT_FAULTS &&
            tracing->calls.faults > tracing->sum.faults / 10);
}

static void view_tables(const struct tracing *tracing, struct page *page)
{
    if (tracing->region_count && !tracing->period.region)
        view_regions(page, false);
    if (page->has_pictures && json_array_size(record_get(page->result, "processes"))) {
        page_heading(page, "Processes");
        view_processes(tracing, page, false);
    }
    if (calls_matter(tracing))
        view_calls(tracing, page);
    if (tracing->runs > 1)
        view_ranks(tracing, page);
    if (!page->has_pictures)
        view_family(tracing, page);
}

void view_finding(const struct tracing *tracing, struct page *page)
{
    view_verdict(tracing, page);
    if (tracing->verdict != TRACE_NOT_FAULTS)
        view_sites(tracing, page);
}

void view_tracing(const struct tracing *tracing, struct page *page)
{
    page->title = program_title(tracing->profile->header);
    if (tracing->sum.is_priced) {
        view_verdict(tracing, page);
        view_sites(tracing, page);
        view_setup(tracing, page);
        if (!page->has_pictures)
            view_site_plot(tracing, page);
    } else {
        page_text(page, "This trace has no sites or prices, so there is no verdict; trace the "
                        "program again for one.");
        page->plot = (struct plot){.title = text_copy("The time of the BLAS calls, by shape"),
                                   .rows = json_incref(tracing->calls.rows),
                                   .value = "total_seconds",
                                   .label = "seconds in these calls",
                                   .names = value_of_spaced("routine n m k")};
        view_captions(NULL, page, "From one run");
    }
    view_next(tracing, page);
    if (page->has_pictures)
        view_timeline(page);
    view_stacks(tracing, page);
    if (page->columns_chosen || page->table_chosen)
        view_chosen_table(tracing, page);
    else
        view_tables(tracing, page);
    if (tracing->worst->run->watched)
        page_text(
            page,
            "Costs are rough, from the kernel's count of faults and their price on this machine.");
    else if (tracing->sum.is_priced)
        page_text(
            page,
            "Costs are estimates, from %sthe bytes that faulted and their price on this machine.",
            tracing->worst->run->sampled ? "a sample of " : "");
}
