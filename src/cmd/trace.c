/* trace: which GEMM calls of a program fault. */
#include "view/trace.h"
#include "base/record.h"
#include "base/text.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "experiment/axes.h"
#include "experiment/experiments.h"
#include "trace/launch.h"
#include "trace/shapes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static bool save_all(struct saved *saved, struct plan *plan, json_t *run, struct error *error)
{
    signal(SIGXFSZ, SIG_IGN);
    bool kept = true;
    for (size_t i = 0; saved && kept && i < plan->count; i++) {
        json_t *sample = plan->cases[i].experiment == &experiment_trace
                             ? case_sample(&plan->cases[i], 0)
                             : json_incref(run);
        json_object_del(sample, "round");
        kept = saved_append(saved, plan, i, 0, sample, error);
        json_decref(sample);
    }
    return kept;
}

/* Returns false for a failure of gemmfault's own. */
static bool observe(const struct invocation *call, struct plan *plan, struct saved *saved,
                    struct ending *ending, struct error *error)
{
    const struct ledger *ledger = launch_ledger(record_count(plan->settings, "min_size"), error);
    json_t *run = json_object();
    bool observed =
        ledger && launch_preload(error) && launch_and_wait(call->program, run, ending, error);
    if (observed && !ending->exec_errno) {
        shapes_from_ledger(plan, ledger);
        record_set_count(run, "programs", ledger->programs);
        record_give_text(run, "unobserved", launch_unobserved(ledger));
        const size_t index = plan_add(plan, &experiment_program,
                                      json_pack("{ss}", "candidate", "traced"), NULL, NO_CASE);
        case_record(&plan->cases[index], 0, run);
        observed = save_all(saved, plan, run, error);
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
    struct destination to;
    struct saved *saved = NULL;
    struct error error;
    if (!measure_open(call, plan, stderr, &to, &saved, &error)) {
        plan_free(plan);
        command_fail(&error);
        return STATUS_WRAPPER_FAILED;
    }
    struct ending ending = {0};
    struct error later;
    bool worked = observe(call, plan, saved, &ending, &error);
    worked = saved_close(saved, worked ? &error : &later) && worked;
    if (!worked)
        command_fail(&error);
    signal(SIGPIPE, SIG_IGN);
    if (plan->count)
        worked = measure_deliver(&to, plan) == STATUS_OK && worked;
    else
        destination_abandon(&to);
    plan_free(plan);
    if (ending.exec_errno) {
        command_note("cannot run %s: %s", call->program[0], strerror(ending.exec_errno));
        return launch_failure_status(ending.exec_errno);
    }
    if (WIFSIGNALED(ending.wait_status))
        command_die_of(WTERMSIG(ending.wait_status));
    return worked || ending.wait_status ? WEXITSTATUS(ending.wait_status) : STATUS_WRAPPER_FAILED;
}

static const struct option_spec min_size = {.name = "min-size",
                                            .kind = OPTION_SIZE,
                                            .most = BYTES_MOST,
                                            .fallback = "64K",
                                            .help = "calls with a smaller output are only counted"};
static const struct option_spec *const options[] = {
    &min_size,      &option_save, &option_overwrite, &option_format, &option_columns,
    &option_output, NULL};

const struct command command_trace = {
    .name = "trace",
    .summary = "Which GEMM calls of my program fault?",
    .options = options,
    .operands = PROGRAM_OPERAND,
    .usage_status = STATUS_WRAPPER_FAILED,
    .main = trace,
    .present = view_trace,
};
