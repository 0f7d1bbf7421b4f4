#include "base/record.h"
#include "program/trace/tracing.h"

#include <stdlib.h>
#include <string.h>

static const struct site *costliest_site(const struct tracing *tracing)
{
    for (size_t i = 0; i < tracing->site_count; i++)
        if (!tracing->sites[i].costliest->is_startup)
            return &tracing->sites[i];
    return NULL;
}

static const char *why_no_line(const struct frame *place)
{
    if (strcmp(place->language, "r") == 0)
        return *place->file ? "R tells no line for arithmetic in a compiled function before 4.5; "
                              "R_ENABLE_JIT=0 turns its compiler off."
                            : "R has lines only for a script that is read by "
                              "source(FILE, keep.source = TRUE).";
    return *place->language ? NULL : "To see lines, compile the program with -g.";
}

static void view_lack_of_lines(const struct tracing *tracing, struct page *page)
{
    const struct site *site = costliest_site(tracing);
    const struct frame *place = site ? site->frame : NULL;
    if (place && place->own && !(place->line > 0) && !*tracing->telling->run->unresolved &&
        !tracing->allocator && why_no_line(place) &&
        (tracing->verdict == TRACE_REFAULTS || tracing->verdict == TRACE_FIRST_TOUCH))
        page_text(page, "%s", why_no_line(place));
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

static void view_fix(const struct tracing *tracing, struct page *page)
{
    const struct interval saving = tracing->saving;
    char *range =
        saving.low > saving.high / 20
            ? text_format("%s to %s", view_seconds(saving.low).text, view_seconds(saving.high).text)
            : text_format("up to %s", view_seconds(saving.high).text);
    if (tracing->doubt == DOUBT_THREADS)
        page_text(page,
                  "The main thread was busy meanwhile and hardly faulted, so these faults may "
                  "be off the critical path, and curing them may save nothing.");
    else if (tracing->doubt == DOUBT_RANKS)
        page_text(page, "The ranks differ. The saving is at its most if the others wait for the "
                        "worst, and at its least if that rank has time to spare.");
    if (tracing->verdict == TRACE_FIRST_TOUCH)
        page_text(page, "Huge pages would save %s, with no edit:", range);
    else
        page_text(page, "Recycling the memory would save %s, with no edit:", range);
    free(range);
}

static const char *advice_without_command(const struct tracing *tracing)
{
    switch (tracing->verdict) {
    case TRACE_REFAULTS:
        if (tracing->telling->curable_seconds > tracing->telling->refault_seconds / 2)
            return "Recycling that memory would save too little to be worth a setting.";
        return "Keep that memory in the program instead of giving it back. gemmfault fix would not "
               "recycle it, since it is the program's own mappings, or blocks that shrink or are "
               "hardly written.";
    case TRACE_FIRST_TOUCH:
    case TRACE_FRAGMENTATION:
        return run_has_huge_pages(tracing->telling->run)
                   ? "It is in huge pages already, so only needing less memory would help."
                   : "Huge pages cannot be had here, so only needing less memory would help.";
    case TRACE_FILE_FAULTS:
        return "If the program reads the file at random, madvise(MADV_RANDOM) on the mapping stops "
               "the kernel from reading ahead. If it reads all of it, MADV_SEQUENTIAL or "
               "MADV_WILLNEED has it read sooner.";
    default:
        return NULL;
    }
}

static void view_step(const struct tracing *tracing, struct page *page)
{
    if (tracing->step == NEXT_FIX) {
        view_fix(tracing, page);
    } else if (tracing->step == NEXT_NOTHING) {
        if (advice_without_command(tracing))
            page_text(page, "%s", advice_without_command(tracing));
    } else if (tracing->step == NEXT_TRACE) {
        page_text(page,
                  "To see the lines, and what fix would save, start the program under trace:");
    } else if (tracing->step == NEXT_DIAGNOSE) {
        page_text(page, "To find the mechanism and its cure for the worst shape:");
    } else if (tracing->allocator) {
        char *program = value_command(record_get(tracing->profile->header, "program"));
        char *command =
            text_format("%s %s", tracing->allocator->setting, *program ? program : "PROGRAM");
        page_text(page, "This has that memory kept, which may be faster or slower:");
        page_code(page, command);
        page_text(page, "To measure it, and check the results:");
        free(command);
        free(program);
    } else if (tracing->verdict == TRACE_FIRST_TOUCH) {
        page_text(page,
                  "Recycling would hardly help, but huge pages for all memory may. To find out:");
    } else if (tracing->verdict == TRACE_REFAULTS) {
        page_text(page, "fix would recycle that memory, but spend much of the gain on clearing it, "
                        "which other settings do not. To try those, and check the results:");
    } else {
        page_text(page, "To see whether any setting helps:");
    }
}

void view_next(const struct tracing *tracing, struct page *page)
{
    view_lack_of_lines(tracing, page);
    view_hint(tracing, page);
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
    if (tracing->next && tracing->step != NEXT_DIAGNOSE && *tracing->telling->run->launcher)
        page_text(page, "Add the launcher's other options, as you gave them.");
}
