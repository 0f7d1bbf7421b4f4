/* fix: becomes the user's program, with the preloaded library told what to do. */
#include "base/record.h"
#include "child/child.h"
#include "child/environment.h"
#include "cmd/command.h"
#include "experiment/axes.h"
#include "preload/variables.h"
#include "sys/mapping.h"

#include <stdlib.h>
#include <string.h>

static void pass_on(const json_t *given, const char *option, const char *variable)
{
    if (!record_has(given, option))
        return;
    char *value = value_text(json_object_get(given, option));
    setenv(variable, value, 1);
    free(value);
}

static int fix(const struct invocation *call)
{
    const json_t *given = call->options;
    pass_on(given, "when", FIX_WHEN);
    pass_on(given, "huge", FIX_HUGE);
    pass_on(given, "prefault", FIX_PREFAULT);
    pass_on(given, "min-size", FIX_MIN_BYTES);
    pass_on(given, "verbose", FIX_VERBOSE);
    setenv(FIX_WHEN, getenv(FIX_HUGE) || getenv(FIX_PREFAULT) ? "always" : "certain", 0);
    const char *when = getenv(FIX_WHEN);
    if (when && strcmp(when, "certain") == 0 && memory_spans_nodes())
        command_note("on several NUMA nodes a prefault decides placement, so fix does nothing by "
                     "default; --when always overrides that");
    struct error error;
    json_t *variables = json_object();
    if (!environment_preload_module(variables, PRELOAD_LIBRARY, &error)) {
        json_decref(variables);
        command_fail(&error);
        return STATUS_WRAPPER_FAILED;
    }
    const struct child child = {"the program", call->program, variables};
    const struct ending ending = {.exec_errno = child_exec(&child)};
    json_decref(variables);
    return command_end_as(call->program[0], &ending);
}

static const struct option_spec when = {.name = "when",
                                        .kind = OPTION_WORD,
                                        .words = "certain always",
                                        .help = "only with beta not 0 on one node, or for any "
                                                "fresh output, which --huge and --prefault imply"};
static const struct option_spec huge = {.name = "huge",
                                        .kind = OPTION_WORD,
                                        .words = "yes no system",
                                        .fallback = "yes",
                                        .help = "the advice to give"};
static const struct option_spec prefault = {.name = "prefault",
                                            .kind = OPTION_WORD,
                                            .words = "none touch populate parallel",
                                            .fallback = "parallel",
                                            .help = "a method that keeps C's contents"};
static const struct option_spec min_size = {.name = "min-size",
                                            .kind = OPTION_SIZE,
                                            .most = BYTES_MOST,
                                            .fallback = "1M",
                                            .help = "smaller outputs are left alone"};
static const struct option_spec verbose = {
    .name = "verbose", .help = "have each process say at its end what was prepared"};
static const struct option_spec *const options[] = {&when,     &huge,    &prefault,
                                                    &min_size, &verbose, NULL};

const struct command command_fix = {
    .name = "fix",
    .summary = "Run my unmodified program with the remedy applied.",
    .options = options,
    .operands = PROGRAM_OPERAND,
    .usage_status = STATUS_WRAPPER_FAILED,
    .main = fix,
};
