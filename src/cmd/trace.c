/* trace: what a program's page faults cost, where, and why. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "cmd/profiles.h"
#include "program/record/record.h"
#include "program/trace/tracing.h"

#define WATCHED_SECONDS_DEFAULT 10

static bool has_one_subject(const struct invocation *call, struct error *error)
{
    if (record_has(call->options, "pid"))
        return !*call->program ||
               MISUSE(error, "--pid watches a running process, and takes no program");
    return !record_has(call->options, "seconds") ||
           MISUSE(error,
                  "--seconds is for --pid; to report on only the first part of a run, give --to");
}

/* Returns false for a failure of gemmfault's own. */
static bool observe(const struct invocation *call, struct profile *profile,
                    struct profile_file *file, struct ending *ending, struct error *error)
{
    const json_t *options = call->options;
    if (record_has(options, "pid"))
        return record_process(profile, file, (pid_t)record_count(options, "pid"),
                              record_has(options, "seconds") ? record_real(options, "seconds")
                                                             : WATCHED_SECONDS_DEFAULT,
                              error);
    record_give(profile->header, "program", value_of_words(call->program));
    return record_program(profile, file, call->program,
                          record_count(record_get(profile->header, "settings"), "min_size"), ending,
                          error);
}

static int trace(const struct invocation *call)
{
    /* Ranks that share a command line must not share a file. */
    static const char *const files[] = {"save", "output"};
    for (size_t i = 0; i < 2; i++)
        if (record_has(call->options, files[i]))
            record_give_text(call->options, files[i],
                             saved_pattern_for_rank(record_text(call->options, files[i])));

    struct profile *profile = profile_new(measure_new_header(call));
    json_t *settings = measure_settings(call);
    json_object_update_new(settings, json_pack("{si sn}", "rounds", 1, "seed"));
    record_give(profile->header, "settings", settings);
    struct destination to;
    struct profile_file *file;
    struct error error;
    if (!has_one_subject(call, &error) || !profiles_have_period(call, profile, &error) ||
        !profiles_open(call, record_has(call->options, "pid") ? stdout : stderr, &to, &file,
                       &error)) {
        profile_free(profile);
        command_fail(&error);
        return STATUS_WRAPPER_FAILED;
    }
    to.is_measured = true;
    struct ending ending = {0};
    struct error later;
    bool worked = observe(call, profile, file, &ending, &error);
    worked =
        profile_file_close(file, profile->run_count ? profile : NULL, worked ? &error : &later) &&
        worked;
    if (!worked)
        command_fail(&error);
    /* Standard error is the program's too, and what becomes of it is no failure of ours. */
    const bool is_own = to.file || to.stream == stdout;
    if (!profile->run_count)
        destination_abandon(&to);
    else if (profiles_deliver(call, &to, profile) != STATUS_OK && is_own)
        worked = false;
    profile_free(profile);
    const int status = command_end_as(call->program[0], &ending);
    return worked || status ? status : STATUS_WRAPPER_FAILED;
}

static const struct option_spec pid = {
    .name = "pid",
    .kind = OPTION_INTEGER,
    .least = 1,
    .most = INT32_MAX,
    .spares_operands = true,
    .value_name = "PID",
    .help = "watch a process that is running, in place of a program"};
static const struct option_spec seconds = {.name = "seconds",
                                           .kind = OPTION_SECONDS,
                                           .least = 0.1,
                                           .most = 1e7,
                                           .fallback = TEXT_OF(WATCHED_SECONDS_DEFAULT),
                                           .help = "how long --pid watches"};
static const struct option_spec min_size = {.name = "min-size",
                                            .setting = "min_size",
                                            .kind = OPTION_SIZE,
                                            .most = BYTES_MOST,
                                            .fallback = "64K",
                                            .help = "calls with a smaller output are only counted"};
static const struct option_spec sample = {
    .name = "sample",
    .value_name = "WHETHER",
    .setting = "sample",
    .kind = OPTION_WORD,
    .words = "yes no",
    .fallback = "yes",
    .help = "pass over some blocks, where looking at all would slow the program"};
static const struct option_spec *const options[] = {&pid,
                                                    &seconds,
                                                    &option_from,
                                                    &option_to,
                                                    &option_region,
                                                    &sample,
                                                    &min_size,
                                                    &option_save,
                                                    &option_overwrite,
                                                    &option_format,
                                                    &option_private,
                                                    &option_source,
                                                    &option_table,
                                                    &option_columns,
                                                    &option_output,
                                                    NULL};

const struct command command_trace = {
    .name = "trace",
    .summary = "Do page faults slow my program, on which line, and why?",
    .options = options,
    .operands = PROGRAM_OPERAND,
    .usage_status = STATUS_WRAPPER_FAILED,
    .main = trace,
    .columns_of = tracing_columns,
};
