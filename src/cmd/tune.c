/* tune: which remedy makes the whole program fastest. */
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "lab/measure/measure.h"
#include "program/run/run.h"
#include "program/tune/candidate.h"
#include "program/tune/race.h"
#include "program/tune/tuning.h"
#include "sys/rank.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIME_LIMIT_DEFAULT 1e7
#define MEMORY_CAP_SHARE 0.9

static const struct option_spec input = {.name = "input",
                                         .value_name = "FILE",
                                         .setting = "input",
                                         .kind = OPTION_TEXT,
                                         .form = "a file",
                                         .help = "the program's standard input, else tune's own"};
static const struct option_spec prepare = {.name = "prepare",
                                           .value_name = "COMMAND",
                                           .setting = "prepare",
                                           .kind = OPTION_TEXT,
                                           .form = "a shell command",
                                           .help = "run before each run, untimed"};
static const struct option_spec check = {.name = "check",
                                         .value_name = "COMMAND",
                                         .setting = "check",
                                         .kind = OPTION_TEXT,
                                         .form = "a shell command",
                                         .help =
                                             "must succeed after each run, whose output it reads"};
static const struct option_spec timeout = {.name = "timeout",
                                           .value_name = "SECONDS",
                                           .setting = "timeout",
                                           .kind = OPTION_SECONDS,
                                           .least = 0.001,
                                           .most = 1e7,
                                           .help = "seconds that one run may take"};
static const struct option_spec memory_cap = {.name = "memory-cap",
                                              .setting = "memory_cap",
                                              .kind = OPTION_SIZE,
                                              .least = 0x1p20,
                                              .most = BYTES_MOST,
                                              .help = "resident memory that one run may take"};
static const struct option_spec only = {.name = "candidates",
                                        .value_name = "NAMES",
                                        .setting = "candidates",
                                        .kind = OPTION_WORD,
                                        .word_at = candidate_name,
                                        .is_list = true,
                                        .help = "try only these"};
static const struct option_spec threads = {
    .name = "threads",
    .setting = "threads",
    .letter = 't',
    .kind = OPTION_INTEGER,
    .least = 1,
    .most = THREADS_MOST,
    .is_list = true,
    .help = "thread counts to try as well; they change rounding"};
static const struct option_spec runs = {
    .name = "runs",
    .setting = "runs",
    .is_budget = true,
    .kind = OPTION_INTEGER,
    .least = 1,
    .most = 1e6,
    .help = "the most times that the program is run; 20, unless more is asked for"};
static const struct option_spec exhaustive = {.name = "exhaustive",
                                              .setting = "exhaustive",
                                              .help = "race every candidate, with no screening"};
static const struct option_spec same_output = {
    .name = "same-output",
    .setting = "same_output",
    .help = "disqualify a candidate that changes the output; the default without --check"};
static const struct option_spec any_output = {
    .name = "any-output", .help = "compare no outputs, for a program whose output always differs"};
static const struct option_spec yes = {
    .name = "yes", .letter = 'y', .help = "start without asking"};

static bool input_is_usable(const json_t *given, struct error *error)
{
    struct stat facts;
    const char *path = record_text(given, "input");
    if (!*path || strcmp(path, "-") == 0)
        return true;
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
        return MISUSE(error, "--input: cannot open %s: %s", path, strerror(errno));
    return S_ISREG(facts.st_mode) || S_ISCHR(facts.st_mode) ||
           MISUSE(error, "--input: %s is not a file that every run can read anew", path);
}

static bool can_start(const struct invocation *call, struct error *error)
{
    if (record_flag(call->options, "same-output") && record_flag(call->options, "any-output"))
        return MISUSE(error, "--same-output and --any-output contradict each other");
    if (job_place().size <= 1)
        return input_is_usable(call->options, error);
    json_t *words = value_of_words(call->program);
    char *program = value_command(words);
    error_set(error, STATUS_USAGE,
              "a rank cannot run its program again by itself; put tune before the launcher: "
              "gemmfault tune -- %s %ld %s",
              job_place().launcher, job_place().size, program);
    free(program);
    json_decref(words);
    return false;
}

static bool user_agrees(const struct invocation *call, const struct plan *plan)
{
    if (!race_most_runs(plan))
        return true;
    command_note(
        "tune may run %s up to %zu times, and any files that it writes are written each time",
        plan->program[0], race_most_runs(plan));
    if (record_flag(call->options, "yes") || !isatty(STDIN_FILENO))
        return true;
    fputs("Go ahead? [y/N] ", stderr);
    char answer[16] = "";
    return fgets(answer, sizeof answer, stdin) &&
           text_among(text_lower(text_trim(answer)), "y yes");
}

static struct plan *new_plan(const struct invocation *call)
{
    const json_t *given = call->options;
    const bool racing = record_flag(given, "exhaustive");
    struct plan *plan = measure_new_plan(
        call, &experiment_program, (struct effort){racing ? RACE_ROUNDS : 1, TIME_LIMIT_DEFAULT});
    struct settings *settings = &plan->settings;
    if (*call->program)
        record_give(plan->header, "program", value_of_words(call->program));
    if (!settings->runs && !racing && !settings->candidates && !settings->threads &&
        !record_has(given, "trials"))
        settings->runs = RUNS_DEFAULT;
    settings->same_output |= !settings->check && !record_flag(given, "any-output");
    settings->verified_only = true;
    /* Losers are dropped, so the number of trials is only the finalists'. */
    settings->most_rounds = settings->rounds;
    settings->rounds = 1;
    settings->sequential = true;
    settings->time_limit = fmin(settings->time_limit, TIME_LIMIT_DEFAULT);
    if (isnan(settings->memory_cap))
        settings->memory_cap = floor(
            MEMORY_CAP_SHARE * fmin(record_real(plan_machine(plan), "memory_available_bytes"),
                                    record_real(plan_machine(plan), "cgroup_available_bytes")));
    race_prepare(plan);
    return plan;
}

static bool can_go_on(const struct plan *plan, struct error *error)
{
    if (!race_is_sound(plan) || !json_array_size(record_get(plan->header, "program")))
        return FAIL(error, "it is damaged, and lacks the program or its plain runs");
    return inputs_are_the_same(plan, error);
}

static void show_command(const char *label, json_t *words)
{
    char *command = value_command(words);
    command_note("from the file: %s%s", label, command);
    free(command);
    json_decref(words);
}

/* Each treatment is shown by what it does, and not by the words that the file has for it. */
static void show_commands(const struct plan *plan)
{
    show_command("", json_incref(record_get(plan->header, "program")));
    if (plan->settings.prepare)
        show_command("--prepare ", json_pack("[s]", plan->settings.prepare));
    if (plan->settings.check)
        show_command("--check ", json_pack("[s]", plan->settings.check));
    json_t *shown = json_object();
    for (size_t i = 0; i < plan->count; i++) {
        const struct settings own = plan_case_settings(plan, i);
        if (plan->cases[i].status != STATUS_OK)
            continue;
        if (own.prepare != plan->settings.prepare || own.check != plan->settings.check)
            show_command("", json_pack("[s*s*]", own.prepare, own.check));
        json_t *words = environment_words(own.variables, "");
        json_array_extend(words, own.wrapper);
        char *key = record_key(words);
        if (json_array_size(words) && !json_object_get(shown, key))
            show_command("before it, ", json_incref(words));
        json_object_set_new(shown, key, words);
        free(key);
    }
    json_decref(shown);
}

static bool conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    schedule.run_trial = schedule.saved ? inputs_run_trial : tune_run_trial;
    return race_conduct(plan, schedule, error);
}

static int tune(const struct invocation *call)
{
    struct error error;
    if (!can_start(call, &error))
        return command_fail(&error);
    struct plan *plan = new_plan(call);
    struct saved *saved = NULL;
    if (!resume_if_asked(call, &plan, &saved, can_go_on, &error)) {
        plan_free(plan);
        return command_fail(&error);
    }
    if (saved)
        show_commands(plan);
    char **program = value_words(record_get(plan->header, "program"));
    plan->program = program;
    int status = STATUS_FAILED;
    if (user_agrees(call, plan)) {
        status = measure(call, plan, saved, conduct);
    } else {
        saved_close(saved, &(struct error){0});
        plan_free(plan);
        command_note("nothing was run");
    }
    words_free(program);
    return status;
}

static void present(const struct plan *plan, struct page *page)
{
    struct tuning tuning = tuning_of(plan);
    tuning_write(&tuning, page->result);
    view_tuning(&tuning, page);
    tuning_free(&tuning);
}

static const struct option_spec *const options[] = {
    &input,      &prepare,       &check, &timeout,       &memory_cap,
    &only,       &threads,       &runs,  &exhaustive,    &same_output,
    &any_output, &option_resume, &yes,   &option_margin, MEASURING_OPTIONS,
    NULL};

const struct command command_tune = {
    .name = "tune",
    .summary = "Which remedy makes my whole program fastest?",
    .has_roles = true,
    .options = options,
    .operands = PROGRAM_OPERAND,
    .main = tune,
    .present = present,
};
