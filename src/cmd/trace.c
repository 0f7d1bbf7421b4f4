/* trace: what a program's page faults cost, where, and why. */
#include "base/record.h"
#include "base/text.h"
#include "child/relay.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "program/profile/profile.h"
#include "program/record/record.h"
#include "program/run/run.h"
#include "program/trace/tracing.h"

/* Returns false for a failure of gemmfault's own. */
static bool observe(const struct invocation *call, struct plan *plan, struct saved *saved,
                    struct ending *ending, struct error *error)
{
    struct listener listener;
    json_t *variables = json_object();
    json_t *run = json_object();
    bool observed =
        listener_open(&listener, plan->settings.min_size, variables, error) &&
        relay_run(&(struct child){"the program", call->program, variables}, ending, error);
    json_decref(variables);
    if (observed && !ending->exec_errno) {
        program_describe(run, ending);
        profile_record(plan, &listener, run);
        observed = !saved || saved_append_all(saved, plan, error);
    }
    json_decref(run);
    return observed;
}

static int trace(const struct invocation *call)
{
    /* Ranks that share a command line must not share a file. */
    static const char *const files[] = {"save", "output"};
    for (size_t i = 0; i < 2; i++)
        if (record_has(call->options, files[i]))
            record_give_text(call->options, files[i],
                             saved_pattern_for_rank(record_text(call->options, files[i])));

    struct plan *plan = measure_new_plan(call, &experiment_trace, (struct effort){.rounds = 1});
    record_give(plan->header, "program", value_of_words(call->program));
    struct destination to;
    struct saved *saved = NULL;
    struct error error;
    if (!measure_open(call, plan, stderr, &to, &saved, &error)) {
        plan_free(plan);
        command_fail(&error);
        return STATUS_WRAPPER_FAILED;
    }
    to.is_measured = true;
    struct ending ending = {0};
    struct error later;
    bool worked = observe(call, plan, saved, &ending, &error);
    worked = saved_close(saved, worked ? &error : &later) && worked;
    if (!worked)
        command_fail(&error);
    /* Standard error is the program's too, and what becomes of it is no failure of ours. */
    const bool to_file = to.file != NULL;
    if (!plan->count)
        destination_abandon(&to);
    else if (measure_deliver(&to, plan) != STATUS_OK && to_file)
        worked = false;
    plan_free(plan);
    const int status = command_end_as(call->program[0], &ending);
    return worked || status ? status : STATUS_WRAPPER_FAILED;
}

static void present(const struct plan *plan, struct page *page)
{
    struct tracing tracing = tracing_of(plan);
    json_t *words = likeness_arguments(tracing.calls.worst);
    json_array_insert_new(words, 0, json_string(command_diagnose.name));
    json_array_insert_new(words, 0, json_string("gemmfault"));
    tracing_offer_diagnosis(&tracing, words);
    tracing_write(&tracing, page->result);
    view_tracing(&tracing, page);
    tracing_free(&tracing);
}

static const struct option_spec min_size = {.name = "min-size",
                                            .setting = "min_size",
                                            .kind = OPTION_SIZE,
                                            .most = BYTES_MOST,
                                            .fallback = "64K",
                                            .help = "calls with a smaller output are only counted"};
static const struct option_spec *const options[] = {
    &min_size,       &option_save,    &option_overwrite,
    &option_format,  &option_private, &option_table,
    &option_columns, &option_output,  NULL};

const struct command command_trace = {
    .name = "trace",
    .summary = "Do page faults slow my program, on which line, and why?",
    .options = options,
    .operands = PROGRAM_OPERAND,
    .usage_status = STATUS_WRAPPER_FAILED,
    .main = trace,
    .present = present,
    .columns_of = tracing_columns,
    .merge = profiles_merge,
};
