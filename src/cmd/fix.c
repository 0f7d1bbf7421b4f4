/* fix: runs the user's program with the preloaded libraries told what to do. */
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "child/relay.h"
#include "child/sharing.h"
#include "cmd/command.h"
#include "experiment/axes.h"
#include "fix/account.h"
#include "preload/variables.h"
#include "sys/mapping.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void pass_on(const json_t *given, const char *option, const char *variable,
                    json_t *variables)
{
    if (record_has(given, option))
        record_give_text(variables, variable, value_text(json_object_get(given, option)));
}

/* Its value for the program, or "". */
static const char *setting_of(const json_t *variables, const char *name,
                              char word[static VARIABLE_MOST])
{
    variable_read(name, word);
    return record_has(variables, name) ? record_text(variables, name) : word;
}

static bool is_set(const json_t *variables, const char *name)
{
    return *setting_of(variables, name, (char[VARIABLE_MOST]){0}) != '\0';
}

static bool is_set_to(const json_t *variables, const char *name, const char *value)
{
    return strcmp(setting_of(variables, name, (char[VARIABLE_MOST]){0}), value) == 0;
}

static bool compose(const json_t *given, json_t *variables, struct error *error)
{
    pass_on(given, "when", FIX_WHEN, variables);
    pass_on(given, "huge", FIX_HUGE, variables);
    pass_on(given, "prefault", FIX_PREFAULT, variables);
    pass_on(given, "min-size", FIX_MIN_BYTES, variables);
    pass_on(given, "verbose", FIX_VERBOSE, variables);
    pass_on(given, "recycle", RECYCLE_WHETHER, variables);
    pass_on(given, "headroom", RECYCLE_HEADROOM, variables);
    /* A line that says how to prefault was written for that alone, and keeps its meaning. */
    const bool method = is_set(variables, FIX_HUGE) || is_set(variables, FIX_PREFAULT);
    const bool prefault_only = method || is_set(variables, FIX_WHEN);
    if (!is_set(variables, RECYCLE_WHETHER))
        environment_set(variables, RECYCLE_WHETHER, prefault_only ? "no" : "yes");
    if (!is_set(variables, FIX_WHEN))
        environment_set(variables, FIX_WHEN, method ? "always" : "certain");
    const bool recycling = !is_set_to(variables, RECYCLE_WHETHER, "no");
    if (!recycling && record_has(given, "headroom"))
        return MISUSE(error,
                      "--headroom needs recycling, which --when, --huge and --prefault switch off; "
                      "add --recycle yes");
    if (!recycling && is_set_to(variables, FIX_WHEN, "certain") && memory_spans_nodes())
        command_note("on several NUMA nodes a prefault decides placement, so none is made by "
                     "default; --when always overrides that");
    return environment_preload_module(variables, PRELOAD_LIBRARY, error) &&
           (!recycling || environment_preload_module(variables, RECYCLE_LIBRARY, error));
}

static void print_variables(json_t *variables)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        char *bytes = value_bytes(value);
        char *quoted = NULL;
        text_add_quoted(&quoted, bytes);
        printf("export %s=%s\n", name, quoted);
        free(quoted);
        free(bytes);
    }
}

/* With no line to print afterwards, this process simply becomes the program. */
static bool run_program(const struct invocation *call, json_t *variables, struct ending *ending,
                        struct error *error)
{
    const struct child child = {"the program", call->program, variables};
    const bool verbose = is_set(variables, FIX_VERBOSE) && !is_set_to(variables, FIX_VERBOSE, "0");
    const struct tally *counts = NULL;
    if ((verbose || isatty(STDERR_FILENO)) &&
        !(counts = sharing_create(TALLY_VARIABLE, sizeof *counts, TALLY_MAGIC, variables, error)))
        command_note("what is done will not be told: %s", error->message);
    if (!counts) {
        ending->exec_errno = child_exec(&child);
        return true;
    }
    if (!relay_run(&child, ending, error))
        return false;
    char *account = account_of(counts, !is_set_to(variables, RECYCLE_WHETHER, "no"));
    if (!ending->exec_errno)
        command_note("%s", account);
    free(account);
    return true;
}

static int fix(const struct invocation *call)
{
    json_t *variables = json_object();
    struct error error;
    struct ending ending = {0};
    bool worked = compose(call->options, variables, &error);
    if (worked && record_flag(call->options, "print-env"))
        print_variables(variables);
    else if (worked)
        worked = run_program(call, variables, &ending, &error);
    json_decref(variables);
    if (worked)
        return command_end_as(call->program[0], &ending);
    command_fail(&error);
    return STATUS_WRAPPER_FAILED;
}

static const struct option_spec recycle = {
    .name = "recycle",
    .kind = OPTION_WORD,
    .words = "yes no",
    .help = "keep large freed blocks for reuse; yes, unless --when, --huge or --prefault is given"};
static const struct option_spec headroom = {
    .name = "headroom",
    .kind = OPTION_SIZE,
    .most = BYTES_MOST,
    .takes_percent = true,
    .help = "the most that recycling may add to the program's peak; 25%, and at least 32M"};
static const struct option_spec print_env = {
    .name = "print-env",
    .spares_operands = true,
    .help = "print the variables that do the same, and run nothing"};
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
    .name = "verbose",
    .help = "say at the end what was done, as on a terminal, and in each process"};
static const struct option_spec *const options[] = {
    &recycle, &headroom, &when, &huge, &prefault, &min_size, &verbose, &print_env, NULL};

const struct command command_fix = {
    .name = "fix",
    .summary = "Run my unmodified program with the remedy applied.",
    .options = options,
    .operands = PROGRAM_OPERAND,
    .usage_status = STATUS_WRAPPER_FAILED,
    .main = fix,
};
