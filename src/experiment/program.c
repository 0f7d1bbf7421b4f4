#include "experiment/program.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/process.h"
#include "experiment/experiments.h"
#include "sys/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_SECONDS 0.1

void program_describe(json_t *sample, double seconds, const struct rusage *usage)
{
    record_set_real(sample, "seconds", seconds);
    record_set_real(sample, "user_seconds", timeval_seconds(usage->ru_utime));
    record_set_real(sample, "system_seconds", timeval_seconds(usage->ru_stime));
    record_set_real(sample, "faults", (double)(usage->ru_minflt + usage->ru_majflt));
    record_set_real(sample, "peak_rss_mib", (double)usage->ru_maxrss / 1024);
}

/* Polled, since a limit on address space would make OpenBLAS hang and allocators fail. */
static double group_bytes(const char *file, const char *field)
{
    json_t *names = sys_list("/proc", "");
    double bytes = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const pid_t process = (pid_t)strtol(array_text(names, i), NULL, 10);
        char *text = process > 0 && process != getpid() && getpgid(process) == getpid()
                         ? sys_read("/proc/%ld/%s", (long)process, file)
                         : NULL;
        bytes += fmax(0, field_number(text, field));
        free(text);
    }
    json_decref(names);
    return bytes;
}

/* The quick sum counts a page once for each process that shares it, so it can only acquit. */
static bool group_exceeds(double cap)
{
    return group_bytes("status", "VmRSS") > cap && group_bytes("smaps_rollup", "Pss") > cap;
}

struct step {
    const char *what;
    char *const *words;
    int input, output;
    double timeout, memory_cap; /* NaN for none. */
    double seconds;
    struct rusage usage;
};

static bool spawn(const struct step *step, pid_t *child, struct error *error)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, step->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, step->output, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int refusal =
        posix_spawnp(child, step->words[0], &files, &attributes, step->words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return !refusal || FAIL(error, "cannot run %s: %s", step->words[0], strerror(refusal));
}

/* Whatever is still running when this fails ends with the trial's process group. */
static bool run_step(struct step *step, struct error *error)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    const int64_t start = clock_ns();
    pid_t child;
    if (!spawn(step, &child, error))
        return false;
    int status = 0;
    bool too_large = false;
    const struct timespec pause = timespec_of(POLL_SECONDS);
    while (!too_large && wait4(child, &status, WNOHANG, &step->usage) == 0) {
        if (seconds_since(start) > step->timeout)
            return FAIL(error, "%s ran past the timeout of %s s", step->what,
                        text_number(step->timeout).text);
        too_large = sigtimedwait(&endings, NULL, &pause) < 0 && group_exceeds(step->memory_cap);
    }
    step->seconds = seconds_since(start);
    if (too_large || (double)step->usage.ru_maxrss * 1024 > step->memory_cap)
        return FAIL(error, "%s passed the memory cap of %s", step->what,
                    text_size(step->memory_cap).text);
    if (status == 0)
        return true;
    char *ending = process_ending(status);
    char *words = process_last_words(STDERR_FILENO);
    error_set(error, STATUS_FAILED, "%s %s%s%s", step->what, ending, *words ? ": " : "", words);
    free(words);
    free(ending);
    return false;
}

static bool run_shell(const json_t *settings, const char *option, int input, int output,
                      struct error *error)
{
    if (!record_has(settings, option))
        return true;
    char *what = text_format("--%s", option);
    char *words[] = {text_copy("/bin/sh"), text_copy("-c"),
                     text_copy(record_text(settings, option)), NULL};
    struct step step = {.what = what,
                        .words = words,
                        .input = input,
                        .output = output,
                        .timeout = record_real(settings, "timeout"),
                        .memory_cap = NAN};
    const bool passed = run_step(&step, error);
    for (size_t i = 0; words[i]; i++)
        free(words[i]);
    free(what);
    return passed;
}

/* Exactly the line that the user would paste. */
static bool run_program(const struct trial *trial, int output, json_t *sample, struct error *error)
{
    const json_t *settings = trial->settings;
    const char *path = record_has(settings, "input") ? record_text(settings, "input") : "/dev/null";
    const int input = open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return FAIL(error, "--input: cannot open %s: %s", path, strerror(errno));
    const json_t *prefix = json_object_get(settings, "prefix");
    const size_t before = json_array_size(prefix);
    size_t count = 0;
    while (trial->program[count])
        count++;
    char **words = heap_array(before + count + 1, sizeof *words);
    for (size_t i = 0; i < before; i++)
        words[i] = text_copy(array_text(prefix, i));
    memcpy(words + before, trial->program, count * sizeof *words);
    struct step step = {.what = "the program",
                        .words = words,
                        .input = input,
                        .output = output,
                        .timeout = fmin(record_real(settings, "timeout"),
                                        record_real(settings, "candidate_timeout")),
                        .memory_cap = record_real(settings, "memory_cap")};
    const bool ran = run_step(&step, error);
    program_describe(sample, step.seconds, &step.usage);
    for (size_t i = 0; i < before; i++)
        free(words[i]);
    free(words);
    close(input);
    return ran;
}

static bool run(const struct trial *trial, json_t *sample, struct error *error)
{
    FILE *nothing = fopen("/dev/null", "r+e");
    FILE *kept = record_has(trial->settings, "check") ? tmpfile() : fopen("/dev/null", "r+e");
    bool ran = (nothing && kept) ||
               FAIL(error, "cannot make a file for the program's output: %s", strerror(errno));
    ran = ran && run_shell(trial->settings, "prepare", fileno(nothing), fileno(nothing), error) &&
          run_program(trial, fileno(kept), sample, error) &&
          lseek(fileno(kept), 0, SEEK_SET) == 0 &&
          run_shell(trial->settings, "check", fileno(kept), STDERR_FILENO, error);
    if (nothing)
        fclose(nothing);
    if (kept)
        fclose(kept);
    return ran;
}

static bool check(const struct trial *trial, double *memory_bytes, struct error *error)
{
    *memory_bytes = NAN;
    if (record_has(trial->settings, "missing"))
        return UNSUPPORTED(error, "%s is not installed", record_text(trial->settings, "missing"));
    return trial->program || MISUSE(error, "there is no program to run");
}

static const struct option_spec candidate = {.name = "candidate", .kind = OPTION_TEXT};
static const struct option_spec *const axes[] = {&candidate, NULL};
static const struct metric metrics[] = {
    {"seconds", METRIC_NUMBER},  {"user_seconds", METRIC_NUMBER}, {"system_seconds", METRIC_NUMBER},
    {"faults", METRIC_NUMBER},   {"peak_rss_mib", METRIC_NUMBER}, {"programs", METRIC_FACT},
    {"unobserved", METRIC_FACT}, {NULL, METRIC_NUMBER},
};

const struct experiment experiment_program = {
    .name = "program",
    .axes = axes,
    .metrics = metrics,
    .main_label = "seconds a run",
    .shown = "faults peak_rss_mib",
    .check = check,
    .run = run,
};
