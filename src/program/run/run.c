#include "program/run/run.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "engine/warning.h"
#include "inside/shared/variables.h"
#include "program/run/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool program_is_under_fix(void)
{
    const char *inherited = getenv("LD_PRELOAD");
    return inherited && (strstr(inherited, RECYCLE_LIBRARY) || strstr(inherited, PRELOAD_LIBRARY));
}

static void program_describe(json_t *sample, const struct ending *ending)
{
    const struct rusage *usage = &ending->usage;
    record_set_real(sample, "seconds", ending->seconds);
    record_set_real(sample, "user_seconds", timeval_seconds(usage->ru_utime));
    record_set_real(sample, "system_seconds", timeval_seconds(usage->ru_stime));
    record_set_real(sample, "faults", (double)(usage->ru_minflt + usage->ru_majflt));
    record_set_real(sample, "peak_rss_mib", (double)usage->ru_maxrss / 1024);
    if (ending->wait_status)
        record_give_text(sample, "failure", child_failure_text(ending->wait_status));
    if (program_is_under_fix())
        record_set_flag(sample, "under_fix", true);
}

static bool run_shell(const char *option, const char *command, double timeout, int input,
                      int output, struct error *error)
{
    if (!command)
        return true;
    char *words[] = {text_copy("/bin/sh"), text_copy("-c"), text_copy(command), NULL};
    const struct terms terms = {
        .input = input, .output = output, .timeout = timeout, .memory_cap = NAN};
    struct ending ending;
    const bool passed = supervise(&(struct child){option, words, NULL}, &terms, &ending, error);
    for (size_t i = 0; words[i]; i++)
        free(words[i]);
    return passed;
}

static bool run_program(const struct trial *trial, int output, json_t *sample, struct error *error)
{
    const struct settings *settings = &trial->settings;
    struct input input;
    if (!input_open(&input, settings->input, error))
        return false;
    const json_t *wrapper = settings->wrapper;
    const size_t before = json_array_size(wrapper);
    size_t count = 0;
    while (trial->program[count])
        count++;
    char **words = heap_array(before + count + 1, sizeof *words);
    for (size_t i = 0; i < before; i++)
        words[i] = value_bytes(json_array_get(wrapper, i));
    memcpy(words + before, trial->program, count * sizeof *words);
    const struct child child = {"the program", words, settings->variables};
    const struct terms terms = {.input = input.file,
                                .output = output,
                                .timeout = fmin(settings->timeout, settings->candidate_timeout),
                                .memory_cap = settings->memory_cap};
    struct ending ending;
    const bool ran = supervise(&child, &terms, &ending, error);
    if (ran)
        program_describe(sample, &ending);
    for (size_t i = 0; i < before; i++)
        free(words[i]);
    free(words);
    return input_close(&input, error) && ran;
}

static bool run(const struct trial *trial, json_t *sample, struct error *error)
{
    const struct settings *settings = &trial->settings;
    FILE *nothing = fopen("/dev/null", "r+e");
    FILE *kept = settings->check || settings->same_output ? tmpfile() : fopen("/dev/null", "r+e");
    bool ran = (nothing && kept && fcntl(fileno(kept), F_SETFD, FD_CLOEXEC) == 0) ||
               FAIL(error, "cannot make a file for the program's output: %s", strerror(errno));
    ran = ran && run_shell("--prepare", settings->prepare, settings->timeout, fileno(nothing),
                           fileno(nothing), error);
    json_t *files = ran && settings->same_output ? outputs_list_files() : NULL;
    ran = ran && run_program(trial, fileno(kept), sample, error) &&
          (!files || outputs_describe(sample, kept, files, error)) &&
          lseek(fileno(kept), 0, SEEK_SET) == 0 &&
          run_shell("--check", settings->check, settings->timeout, fileno(kept), -1, error);
    json_decref(files);
    if (nothing)
        fclose(nothing);
    if (kept)
        fclose(kept);
    return ran;
}

static bool check(const struct trial *trial, double *memory_bytes, struct error *error)
{
    *memory_bytes = NAN;
    if (trial->settings.missing)
        return UNSUPPORTED(error, "%s is not installed", trial->settings.missing);
    return trial->program || MISUSE(error, "there is no program to run");
}

static void review(json_t *row, json_t *result)
{
    if (record_has(row, "failure"))
        warn(result, WARNING_PROGRAM_FAILED, NULL,
             "the program %s, so this may cover only a part of its work",
             record_text(row, "failure"));
    if (record_flag(row, "under_fix"))
        warn(result, WARNING_UNDER_FIX, NULL,
             "fix was already on, through LD_PRELOAD, so this shows only what it leaves to gain");
}

static const struct option_spec candidate = {.name = "candidate", .kind = OPTION_TEXT};
static const struct option_spec *const axes[] = {&candidate, NULL};
static const struct metric metrics[] = {
    {"seconds", METRIC_NUMBER},  {"user_seconds", METRIC_NUMBER}, {"system_seconds", METRIC_NUMBER},
    {"faults", METRIC_NUMBER},   {"peak_rss_mib", METRIC_NUMBER}, {"programs", METRIC_FACT},
    {"unobserved", METRIC_FACT}, {"output_digest", METRIC_FACT},  {"traced", METRIC_FACT},
    {"failure", METRIC_FACT},    {"under_fix", METRIC_FACT},      {"outputs", METRIC_FACT},
    {"inputs", METRIC_FACT},     {NULL, METRIC_NUMBER},
};

const struct experiment experiment_program = {
    .name = "program",
    .axes = axes,
    .metrics = metrics,
    .main_label = "seconds a run",
    .shown = "faults peak_rss_mib",
    .check = check,
    .supervises = true,
    .run = run,
    .review = review,
};

char *program_title(const json_t *header)
{
    enum { WORDS_MOST = 4 };
    const json_t *words = record_get(header, "program");
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(words) && i < WORDS_MOST; i++) {
        const char *word = array_text(words, i);
        text_add(&text, " ", "%s", strrchr(word, '/') ? strrchr(word, '/') + 1 : word);
    }
    if (json_array_size(words) > WORDS_MOST)
        text_add(&text, " ", "...");
    return text;
}
