/* survey: one run of all that needs many cores or a GPU, with a report to attach. */
#include "lab/survey/survey.h"
#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "engine/table.h"
#include "lab/gemm/gemm.h"
#include "program/run/outputs.h"
#include "sys/self.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_DEFAULT "gemmfault-survey"
#define TIME_LIMIT_DEFAULT 450

struct course {
    const struct invocation *call;
    struct plan *whole; /* It has no cases, and only describes the machine and the command. */
    char *folder;
    struct step steps[STEPS_MOST];
    size_t count, done;
    int64_t start_ns;
};

static void add_option(json_t *words, const char *name, json_t *value)
{
    json_array_insert_new(words, 1, value);
    json_array_insert_new(words, 1, json_string(name));
}

/* The user's --trials takes the place of a step's own, and of its time limit. */
static void set_effort(const struct course *course, struct step *step)
{
    const size_t trials = record_count(course->call->options, "trials");
    for (size_t i = json_array_size(step->words); trials && i-- > 0;) {
        if (strcmp(array_text(step->words, i), "--trials") == 0) {
            json_array_remove(step->words, i + 1);
            json_array_remove(step->words, i);
        }
    }
    if (trials)
        add_option(step->words, "--trials", json_sprintf("%zu", trials));
    else if (step->seconds > 0)
        add_option(step->words, "--time-limit", json_sprintf("%g", step->seconds));
}

static bool run_command(const struct step *step, const char *path, double seconds,
                        struct error *error)
{
    json_t *line = json_copy(step->words);
    add_option(line, "--save", value_of_word(path));
    json_array_insert_new(line, 1, json_string("--overwrite"));
    json_array_insert_new(line, 0, value_of_word(self_path()));
    char **words = value_words(line);
    struct ending ending = {0};
    /* So that its last words are its reason, and not the end of its table. */
    const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const bool ran = supervise(
        &(struct child){.role = "the step", .words = words},
        &(struct terms){.input = -1, .output = nothing, .timeout = seconds, .memory_cap = NAN},
        &ending, error);
    if (!ran && WIFEXITED(ending.wait_status) &&
        WEXITSTATUS(ending.wait_status) == STATUS_UNSUPPORTED)
        error->status = STATUS_UNSUPPORTED;
    if (nothing >= 0)
        close(nothing);
    words_free(words);
    json_decref(line);
    return ran;
}

static void refuse(struct step *step, enum status status, const char *problem)
{
    step->status = status;
    step->problem = text_copy(problem);
}

/* A file gets its final name only once its step has ended well, so that --resume can trust it. */
static void measure_step(const struct course *course, struct step *step, const char *path)
{
    const double left = course->whole->settings.time_limit - seconds_since(course->start_ns);
    if (interrupt_received() || left <= 0) {
        refuse(step, STATUS_FAILED,
               left <= 0 ? "the time limit passed before its turn" : "the survey was interrupted");
        return;
    }
    command_note("step %zu of %zu: %s", course->done + 1, course->count, step->name);
    char *partial = text_format("%s/%s.partial.jsonl", course->folder, step->name);
    /* The child expands a percent sign in the name. */
    char *pattern = NULL;
    for (const char *at = partial; *at; at++)
        text_add(&pattern, "", *at == '%' ? "%%%c" : "%c", *at);
    struct error error;
    struct error unused;
    const bool ran = run_command(step, pattern, left, &error);
    step->plan = saved_read(partial, experiments, &unused);
    const char *own_words = ran ? NULL : strstr(error.message, NOTE_PREFIX);
    if (!ran && error.status == STATUS_UNSUPPORTED) {
        refuse(step, error.status, own_words ? own_words + strlen(NOTE_PREFIX) : error.message);
    } else if (!ran) {
        refuse(step, STATUS_FAILED, error.message);
    } else if (rename(partial, path) != 0) {
        refuse(step, STATUS_FAILED, strerror(errno));
    }
    free(pattern);
    free(partial);
}

static bool is_of_step(const struct step *step, struct error *error)
{
    const struct plan *plan = step->plan;
    return (record_is(plan->header, "command", array_text(step->words, 0)) && plan->count &&
            plan->cases[0].trials) ||
           FAIL(error, "its file holds no trials of %s", array_text(step->words, 0));
}

static void take_step(const struct course *course, struct step *step)
{
    set_effort(course, step);
    char *path = text_format("%s/%s.jsonl", course->folder, step->name);
    struct error error;
    const struct step *before = step > course->steps ? step - 1 : NULL;
    if (access(path, F_OK) == 0) {
        step->plan = saved_read(path, experiments, &error);
        if (!step->plan || !is_of_step(step, &error)) {
            refuse(step, STATUS_FAILED, error.message);
            plan_free(step->plan);
            step->plan = NULL;
        }
    } else if (before && before->part == PART_GPU && before->status == STATUS_UNSUPPORTED) {
        step->status = STATUS_UNSUPPORTED;
    } else {
        measure_step(course, step, path);
    }
    /* tune only disqualifies a candidate that fails, or that changes the output. */
    for (size_t i = 0; step->part == PART_FIX && step->plan && i < step->plan->count; i++)
        if (step->status == STATUS_OK &&
            (step->plan->cases[i].status == STATUS_FAILED ||
             (step->plan->cases[i].trials && outputs_failure(step->plan, i))))
            refuse(step, STATUS_FAILED, outputs_failure(step->plan, i));
    free(path);
}

/* Of the diagnoses, only that with the most threads is shown whole. */
static bool is_shown(const struct step *step)
{
    return step->plan && step->status != STATUS_UNSUPPORTED &&
           (step->part != PART_RACE || step->decides);
}

static int write_report(const struct course *course, const struct survey *survey)
{
    char *path = text_format("%s/report.md", course->folder);
    struct destination to;
    struct error error;
    const bool opened = destination_open_report(&to, path, &error);
    free(path);
    if (!opened)
        return command_fail(&error);
    struct page page = destination_page(&to, &experiment_gemm, table_start(course->whole));
    view_survey(survey, &page);
    for (size_t i = 0; i < course->done; i++) {
        const struct plan *plan = course->steps[i].plan;
        if (!is_shown(&course->steps[i])) {
            view_step(&course->steps[i], NULL, &page);
            continue;
        }
        struct page own = destination_page(&to, plan->experiment, table_build(plan, false));
        measure_present(plan, &own);
        view_step(&course->steps[i], &own, &page);
        page_free(&own);
    }
    page.concluding = true;
    if (course->done < course->count)
        page_text(&page, "The survey had got to step %zu of %zu.", course->done, course->count);
    page.concluding = false;
    return destination_deliver(&to, &page);
}

static int outcome(const struct course *course, const struct survey *survey)
{
    int status = STATUS_UNSUPPORTED;
    for (const struct step *step = course->steps; step < course->steps + course->count; step++) {
        if (step->problem)
            command_note("%s: %s", step->name, step->problem);
        if (step->status == STATUS_FAILED ||
            (step->status == STATUS_OK && status == STATUS_UNSUPPORTED))
            status = (int)step->status;
    }
    if (survey->missed)
        command_note("%zu of the GPU's targets were missed", survey->missed);
    printf("%s/report.md\n", course->folder);
    return status == STATUS_OK && survey->missed ? STATUS_LIMIT : status;
}

static bool can_go_on(const struct course *course, struct error *error)
{
    bool same = true;
    for (size_t i = 0; same && i < course->count; i++) {
        char *path = text_format("%s/%s.jsonl", course->folder, course->steps[i].name);
        struct plan *plan = saved_read(path, experiments, error);
        same = !plan || conditions_are_the_same(plan, plan_machine(course->whole), error) ||
               MISUSE(error, "--resume: %s is left as it is: %s", course->folder, error->message);
        plan_free(plan);
        free(path);
    }
    return same;
}

static bool make_folder(const struct course *course, struct error *error)
{
    if (mkdir(course->folder, 0777) == 0)
        return true;
    if (errno == EEXIST && record_flag(course->call->options, "resume"))
        return can_go_on(course, error);
    if (errno == EEXIST)
        return MISUSE(error, "%s exists already; name another --folder, or finish it with --resume",
                      course->folder);
    return FAIL(error, "cannot make %s: %s", course->folder, strerror(errno));
}

static int conduct(struct course *course)
{
    struct survey survey = {0};
    int status = STATUS_OK;
    interrupts_defer();
    while (status == STATUS_OK && course->done < course->count) {
        take_step(course, &course->steps[course->done]);
        survey = survey_of(course->steps, ++course->done);
        status = write_report(course, &survey);
    }
    return status == STATUS_OK ? outcome(course, &survey) : status;
}

static int survey(const struct invocation *call)
{
    struct course course = {
        .call = call,
        .whole = measure_new_plan(call, &experiment_gemm, (struct effort){0}),
        .folder =
            saved_name(record_has(call->options, "folder") ? record_text(call->options, "folder")
                                                           : FOLDER_DEFAULT),
        .start_ns = clock_ns(),
    };
    if (!record_has(call->options, "time-limit"))
        course.whole->settings.time_limit = TIME_LIMIT_DEFAULT;
    bool wanted[PART_COUNT];
    for (enum part part = PART_CLASSIC; part < PART_COUNT; part++)
        wanted[part] = !record_has(call->options, "parts") ||
                       array_holds(record_get(call->options, "parts"), part_name(part));
    course.count = steps_for(plan_machine(course.whole), wanted, course.steps);
    struct error error;
    const int status = make_folder(&course, &error) ? conduct(&course) : command_fail(&error);
    for (size_t i = 0; i < course.count; i++)
        step_free(&course.steps[i]);
    free(course.folder);
    plan_free(course.whole);
    if (interrupt_received())
        command_die_of(interrupt_received());
    return status;
}

static const struct option_spec parts = {.name = "parts",
                                         .kind = OPTION_WORD,
                                         .is_list = true,
                                         .words = PART_WORDS,
                                         .help = "the parts to run, if not all"};
static const struct option_spec folder = {.name = "folder",
                                          .kind = OPTION_TEXT,
                                          .form = "a new folder",
                                          .fallback = FOLDER_DEFAULT,
                                          .help = "where the report and the saved files go"};
static const struct option_spec resume = {
    .name = "resume", .help = "keep the finished steps in that folder, and run the others"};
static const struct option_spec time_limit = {.name = "time-limit",
                                              .value_name = "SECONDS",
                                              .kind = OPTION_SECONDS,
                                              .least = 0.001,
                                              .most = 1e7,
                                              .fallback = TEXT_OF(TIME_LIMIT_DEFAULT),
                                              .help = "seconds after which the survey is ended"};
static const struct option_spec *const options[] = {&parts,      &folder,        &resume,
                                                    &time_limit, &option_trials, NULL};

const struct command command_survey = {
    .name = "survey",
    .summary = "Measure all that needs many cores or a GPU, and write one report.",
    .options = options,
    .main = survey,
};
