#include "lab/survey/survey.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"
#include "output/views/views.h"

#include <stdlib.h>

static char *race_text(const struct survey *survey)
{
    const struct page_race_point *point = &survey->points[survey->point_count - 1];
    if (survey->race == RACE_NOT_RUN)
        return text_copy(
            "Unclear, because there is no diagnosis with all threads, or there is only one.");
    if (survey->race == RACE_NO_HUGE_PAGES)
        return text_format(
            "Unclear, because huge pages covered %s%% of the output, and not all of it.",
            text_number(round(100 * point->huge_share)).text);
    char *memset_gain = view_interval(point->memset_speedup, "");
    char *prefault_gain = view_interval(point->prefault_speedup, "");
    char *text = text_format(
        "With %.0f thread%s each huge page takes %s faults, and a memset gives a speedup of %s.",
        point->threads, point->threads == 1 ? "" : "s",
        text_number(point->faults_per_huge_page).text, memset_gain);
    if (survey->race == RACE_NO_GAIN)
        text_add(&text, " ",
                 "The published gain of 3.4 was not seen here, so this machine cannot say what "
                 "causes it.");
    else if (survey->race == RACE_NOISY)
        text_add(&text, " ",
                 "Whether that is the published effect is unclear; more --trials may tell.");
    else if (survey->race == RACE_ABSENT)
        text_add(&text, " ", "Threads do not race here, so the race is not its cause.");
    else
        text_add(&text, " ", "A prefault that only avoids the race gives %s, so the race %s.",
                 prefault_gain,
                 survey->race == RACE_ACCOUNTS ? "accounts for most or all of that gain"
                                               : "is not shown to account for that gain");
    free(prefault_gain);
    free(memset_gain);
    return text;
}

static void view_race(const struct survey *survey, struct page *page)
{
    char *text = race_text(survey);
    page->concluding = true;
    page_fact(page, "The page race", "%s", text);
    page->concluding = false;
    free(text);
    json_t *lines = json_array();
    for (const struct page_race_point *point = survey->points;
         point < survey->points + survey->point_count; point++) {
        json_t *line = json_object();
        record_set_real(line, "threads", point->threads);
        record_set_real(line, "ms", point->ms);
        record_set_real(line, "faults_per_huge_page", point->faults_per_huge_page);
        row_set_interval(line, "memset_speedup", point->memset_speedup);
        row_set_interval(line, "prefault_speedup", point->prefault_speedup);
        json_array_append_new(lines, line);
    }
    page_heading(page, "The page race, by threads");
    page_table(
        page,
        value_of_spaced("threads ms faults_per_huge_page memset_speedup memset_speedup_interval "
                        "prefault_speedup prefault_speedup_interval"),
        lines);
    json_decref(lines);
    page_text(page, "One fault for each huge page is the least. More mean that several threads "
                    "each cleared a page, and all but one threw theirs away.");
}

static void view_targets(const struct survey *survey, struct page *page)
{
    static const char *const outcomes[] = {[TARGET_MET] = "met",
                                           [TARGET_UNCLEAR] = "unclear",
                                           [TARGET_MISSED] = "MISSED",
                                           [TARGET_UNAVAILABLE] = "unavailable"};
    page->concluding = true;
    page_fact(page, "GPU targets", "%zu of %zu are met, and %zu missed.", survey->met,
              survey->target_count, survey->missed);
    page->concluding = false;
    page_heading(page, "GPU targets");
    for (const struct target *target = survey->targets;
         target < survey->targets + survey->target_count; target++) {
        char *value = view_interval(target->value, "");
        page_fact(page, outcomes[target->outcome],
                  "%s, with %zu caller%s: %s, where at least %g is wanted", target->text,
                  target->callers, target->callers == 1 ? "" : "s", value, target->least);
        free(value);
    }
}

void view_survey(const struct survey *survey, struct page *page)
{
    if (survey->point_count)
        view_race(survey, page);
    if (survey->target_count)
        view_targets(survey, page);
}

/* The race has a summary across its steps. What matters of interrupts is the crossover. */
static char *step_conclusion(const struct step *step, const struct page *own)
{
    if (!own || step->part == PART_RACE)
        return NULL;
    const json_t *notes = record_get(own->result, "notes");
    return step->part == PART_IPI && json_array_size(notes) ? text_copy(array_text(notes, 0))
                                                            : page_conclusion(own);
}

static void view_summary(const struct step *step, const struct page *own, struct page *page)
{
    char *text = NULL;
    if (step->problem)
        text_add(&text, "", "%s: %s.",
                 step->status == STATUS_UNSUPPORTED ? "Unavailable" : "FAILED", step->problem);
    char *conclusion = step_conclusion(step, own);
    if (conclusion)
        text_add(&text, " ", "%s", conclusion);
    page->concluding = true;
    if (text)
        page_fact(page, step->part == PART_RACE ? step->name : step->heading, "%s", text);
    page->concluding = false;
    free(conclusion);
    free(text);
}

void view_step(const struct step *step, const struct page *own, struct page *page)
{
    view_summary(step, own, page);
    if (!own)
        return;
    page_heading(page, step->heading);
    page_include(page, own);
    const json_t *warnings = record_get(own->result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        char *text = view_warning(own->result, json_array_get(warnings, i));
        page_text(page, "Warning: %s.", text);
        free(text);
    }
    char *command = value_command(record_get(own->result, "invocation"));
    page_text(page, "This is %s.jsonl, from: %s", step->name, command);
    free(command);
}
