#include "base/record.h"
#include "base/text.h"
#include "output/views/views.h"
#include "program/run/run.h"
#include "program/trace/tracing.h"
#include "program/tune/candidate.h"
#include "program/tune/race.h"
#include "program/tune/standing.h"
#include "program/tune/tuning.h"

#include <stdlib.h>
#include <string.h>

static const char *const assurances[] = {
    [ASSURED_BY_CHECK] = "It passed --check in every run.",
    [ASSURED_BY_OUTPUTS] = "What it printed, and any files that it wrote here, were as in the "
                           "plain runs, apart from times.",
    [OUTPUTS_VARY] = "Its results were not verified: plain runs differ among themselves, and only "
                     "the parts that do not were compared.",
    [OUTPUTS_CHANGED_BY_OTHERS] =
        "Its output was as in the plain runs, but another candidate changed that output.",
    [OUTPUTS_HOLD_NO_RESULT] = "Its results were not verified: the program printed no number, and "
                               "wrote none in this folder.",
    [OUTPUTS_NOT_COMPARED] = "Its results were not verified: its output was not compared.",
};

static void view_ranking(const struct tuning *tuning, struct page *page)
{
    const json_t *rows = record_get(page->result, "rows");
    json_t *ranked = json_array();
    for (size_t i = 0; i < tuning->count; i++)
        json_array_append(ranked, json_array_get(rows, tuning->ranked[i].index));
    for (size_t i = 0; i < tuning->plan->count; i++) {
        const struct plan_case *item = &tuning->plan->cases[i];
        if (!item->trials || i < tune_role_find(tuning->plan, TUNE_PLAIN_AGAIN))
            continue;
        json_t *row = json_copy(json_array_get(rows, i));
        record_give_text(row, "candidate", text_format("%s, again", record_text(row, "candidate")));
        json_array_append_new(ranked, row);
    }
    json_t *columns =
        value_of_spaced("id candidate trials seconds faults peak_rss_mib speedup speedup_interval");
    page_table(page, json_incref(page->columns_chosen ? page->columns : columns), ranked);
    view_reasons(page, ranked);
    json_decref(columns);
    json_decref(ranked);
}

static void view_line(const struct tuning *tuning, const struct entrant *entrant, struct page *page)
{
    char *line = value_command(plan_case_settings(tuning->plan, entrant->index).prefix);
    char *program = value_command(record_get(tuning->plan->header, "program"));
    text_add(&line, " ", "%s", program);
    page_code(page, line);
    free(program);
    free(line);
}

static void view_script(const struct tuning *tuning, struct page *page)
{
    const struct settings treatment = plan_case_settings(tuning->plan, tuning->leader.index);
    json_t *lines = treatment_script(&treatment);
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(lines); i++)
        text_add(&text, "\n", "%s", array_text(lines, i));
    if (text) {
        page_lead(page, "Or in a batch script, before the program:");
        page_code(page, text);
    }
    free(text);
    json_decref(lines);
}

static void view_runner_up(const struct tuning *tuning, const struct entrant *entrant,
                           struct page *page)
{
    page_text(
        page,
        "Runner-up: %s, %s times faster in %zu run%s and not confirmed, with a peak of %s MiB.",
        entrant->name, text_number(entrant->speedup.middle).text, entrant->runs,
        entrant->runs == 1 ? "" : "s", text_number(entrant->peak_mib).text);
    view_line(tuning, entrant, page);
}

static void view_choice(const struct tuning *tuning, struct page *page)
{
    const struct entrant *leader = &tuning->leader;
    char *speedup = view_interval(leader->speedup, " times faster");
    char *text = tuning->outcome == TUNING_BEST
                     ? text_format("Best: %s, on fresh runs %s,", leader->name, speedup)
                     : text_format("Likely, but NOT CONFIRMED: %s, in %zu run%s %s,", leader->name,
                                   leader->runs, leader->runs == 1 ? "" : "s", speedup);
    text_add(&text, " ", "with %.0f faults against %.0f, and a peak of %s MiB against %s MiB.",
             leader->faults, tuning->plain.faults, text_number(leader->peak_mib).text,
             text_number(tuning->plain.peak_mib).text);
    if (tuning->challenger) {
        char *lead = view_interval(tuning->over_fix, " times as fast as fix");
        text_add(&text, " ", "On fresh runs %s was %s.", tuning->challenger, lead);
        free(lead);
    }
    if (tuning->multiplies_memory)
        text_add(&text, " ", "MIND THE MEMORY: that is %.1f times as much.",
                 leader->peak_mib / tuning->plain.peak_mib);
    text_add(&text, " ", "%s", assurances[tuning->assurance]);
    if (leader->changes_rounding)
        text_add(&text, " ", "Another thread count can change rounding.");
    page_text(page, "%s", text);
    view_line(tuning, leader, page);
    view_script(tuning, page);
    for (size_t i = 0; i < tuning->runner_up_count; i++)
        view_runner_up(tuning, &tuning->runners_up[i], page);
    if (tuning->outcome == TUNING_LIKELY)
        page_text(
            page,
            "Confirming it takes at least six fresh rounds of runs, and more where times are "
            "noisy. To go on, repeat the command with --runs %zu and no --time-limit; if it had "
            "--save, add --resume.",
            tuning->runs + 3 * (size_t)CONFIRMING_ROUNDS_MOST);
    free(text);
    free(speedup);
}

static void view_unverified(const struct tuning *tuning, struct page *page)
{
    const struct entrant *entrant = &tuning->unverified;
    page_text(
        page,
        "Needs --check: %s was %s times faster in %zu run%s, but new memory is not zero under "
        "it, which changes the results of some programs. %s Repeat the tuning with --check "
        "and a command that tests them.",
        entrant->name, text_number(entrant->speedup.middle).text, entrant->runs,
        entrant->runs == 1 ? "" : "s", assurances[tuning->assurance]);
}

static void view_unconfirmed(const struct tuning *tuning, struct page *page)
{
    const struct entrant screened = entrant_of(tuning->plan, standing_leader(tuning->plan));
    char *speedup = view_interval(tuning->leader.speedup, " times");
    page_text(page, "Nothing was shown to help: on fresh runs %s gave %s.", tuning->leader.name,
              speedup);
    if (*screened.name && !tuning->challenger && strcmp(screened.name, tuning->leader.name) != 0)
        page_text(page,
                  "%s led the earlier runs, at %s times, but the limits left no room to confirm "
                  "it too. --candidates %s tries it alone.",
                  screened.name, text_number(screened.speedup.middle).text, screened.name);
    free(speedup);
}

static void view_no_choice(const struct tuning *tuning, struct page *page)
{
    const struct symptoms *symptoms = &tuning->symptoms;
    switch (tuning->outcome) {
    case TUNING_STOPPED:
        page_text(page, "Stopped without a conclusion, at a plain run: %s.", tuning->reason);
        break;
    case TUNING_NOT_FAULTS:
        page_text(page,
                  "Nothing was tried: curing page faults could save about %s at most, which is "
                  "within the margin. Huge pages can still help in other ways; --exhaustive tries "
                  "every candidate.",
                  view_seconds(symptoms_curable_seconds(symptoms)).text);
        break;
    case TUNING_NOT_ADDRESSED:
        page_text(
            page,
            "Nothing was tried: no candidate here is for the kind of fault that the program takes. "
            "gemmfault trace shows the lines, and --exhaustive tries every candidate anyway.");
        break;
    case TUNING_NO_ROOM:
        page_text(page,
                  "Nothing was tried: --runs or --time-limit left no room after the first run.");
        break;
    case TUNING_LEADER_FAILED:
        page_text(page, "Nothing is recommended: %s was in the lead, but %s.", tuning->leader.name,
                  tuning->reason);
        break;
    case TUNING_UNCONFIRMED:
        view_unconfirmed(tuning, page);
        break;
    case TUNING_NEEDS_CHECK:
        page_text(page, "Nothing is recommended.");
        break;
    case TUNING_NO_LEADER:
    case TUNING_LIKELY:
    case TUNING_BEST:
        page_text(page, "Nothing was shown to help.");
        break;
    }
}

static void view_disqualified(const struct tuning *tuning, struct page *page)
{
    const json_t *rows = record_get(page->result, "rows");
    bool by_output = false;
    for (size_t i = 0; i < tuning->plan->count; i++) {
        const struct plan_case *item = &tuning->plan->cases[i];
        const json_t *row = json_array_get(rows, i);
        if (!item->optional || !record_is(row, "status", "failed"))
            continue;
        by_output |= item->status == STATUS_OK;
        if (page->is_report)
            page_text(page, "%s was disqualified: %s.", record_text(row, "candidate"),
                      record_text(row, "reason"));
    }
    if (by_output)
        page_text(page, "An output that changes with the allocator often means that the program "
                        "reads memory that it never wrote. If the difference is harmless, as "
                        "rounding is, judge the runs with --check instead.");
}

/* The plain run and the leader are measured a second time. */
static json_t *bars_of(const json_t *rows)
{
    json_t *bars = json_array();
    json_t *seen = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *bar = json_copy(json_array_get(rows, i));
        const char *name = record_text(bar, "candidate");
        record_give_text(bar, "label",
                         text_format("%s%s", name,
                                     !i                        ? ", first run"
                                     : array_holds(seen, name) ? ", again"
                                                               : ""));
        if (i)
            json_array_append_new(seen, value_of_text(name));
        json_array_append_new(bars, bar);
    }
    json_decref(seen);
    return bars;
}

void view_tuning(const struct tuning *tuning, struct page *page)
{
    if (tuning->symptoms.known)
        page_text(
            page,
            "Page faults cost about %s of the first run's %s. The program was run %zu time%s.",
            view_seconds(tuning->symptoms.cost_seconds).text,
            view_seconds(entrant_of(tuning->plan, 0).seconds).text, tuning->runs,
            tuning->runs == 1 ? "" : "s");
    if (tuning->count)
        view_ranking(tuning, page);
    page->title = program_title(tuning->plan->header);
    page->concluding = true;
    char *title;
    if (tuning->outcome == TUNING_BEST || tuning->outcome == TUNING_LIKELY) {
        view_choice(tuning, page);
        title = text_format("%s: %s, %s times faster",
                            tuning->outcome == TUNING_BEST ? "Best" : "Likely, but not confirmed",
                            tuning->leader.name, text_number(tuning->leader.speedup.middle).text);
    } else {
        view_no_choice(tuning, page);
        title = text_copy("No candidate was shown to help");
    }
    if (tuning->unverified.index != NO_CASE)
        view_unverified(tuning, page);
    view_disqualified(tuning, page);
    page->concluding = false;
    view_bars(&experiment_program, page, title, bars_of(record_get(page->result, "rows")),
              value_of_spaced("label"));
    page->plot.bare_names = true;
}
