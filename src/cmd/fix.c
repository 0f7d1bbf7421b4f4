/* fix: runs the user's program with the preloaded libraries told what to do. */
#include "base/bare/quantity.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "child/relay.h"
#include "cmd/command.h"
#include "inside/shared/variables.h"
#include "program/fix/account.h"
#include "program/run/filter_trial.h"
#include "program/run/sharing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void pass_on(const json_t *given, const char *option, const char *variable,
                    json_t *variables)
{
    if (record_has(given, option)) {
        char *value = value_text(json_object_get(given, option));
        environment_set(variables, variable, value);
        free(value);
    }
}

static bool is_recycling(void)
{
    char word[VARIABLE_MOST];
    return !variable_read(RECYCLE_WHETHER, word) || strcmp(quantity_answer(word), "no") != 0;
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
    pass_on(given, "clear", RECYCLE_CLEAR, variables);
    /* Here too, so that the libraries' own readers can be asked what they mean. */
    environment_apply(variables);
    const struct fix_policy policy = fix_policy_read(FIX_CERTAIN);
    /* Inside a trace, the hooks would otherwise only watch. */
    if (!variable_read(FIX_WHEN, (char[VARIABLE_MOST]){0}))
        environment_set(variables, FIX_WHEN, fix_when_name(policy.when));
    const bool recycling = is_recycling();
    if (!recycling && (record_has(given, "headroom") || record_has(given, "clear")))
        return MISUSE(error, "--headroom and --clear are for recycling, which is off");
    if (!recycling && policy.held_back)
        command_note("on several NUMA nodes a prefault decides placement, so none is made by "
                     "default; --when always overrides that");
    return environment_preload_module(variables, PRELOAD_LIBRARY, error) &&
           (!recycling || environment_preload_module(variables, RECYCLE_LIBRARY, error));
}

static void print_variables(json_t *variables)
{
    struct error error;
    if (!filter_trial(variables, &error))
        command_note("these will do nothing here, because %s", error.message);
    json_t *lines = environment_exports(variables);
    for (size_t i = 0; i < json_array_size(lines); i++)
        puts(array_text(lines, i));
    json_decref(lines);
}

/* It is inherited through fork and exec, and no variable can do the same. */
static bool refuse_huge_pages(const json_t *given, struct error *error)
{
    if (!record_is(given, "thp", "no"))
        return true;
    if (record_flag(given, "print-env"))
        return MISUSE(error,
                      "--print-env cannot do what --thp no does; put fix before the program");
    return prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0 ||
           FAIL(error, "--thp no: the kernel refuses: %s", strerror(errno));
}

/* With no line to print afterwards, this process simply becomes the program. */
static bool run_program(const struct invocation *call, json_t *variables, struct ending *ending,
                        struct error *error)
{
    const struct child child = {"the program", call->program, variables};
    const bool verbose = fix_policy_read(FIX_CERTAIN).verbose;
    const struct tally *counts = NULL;
    if (!filter_trial(variables, error))
        command_note("the program is left as it is, because %s", error->message);
    else if ((verbose || isatty(STDERR_FILENO)) &&
             !(counts =
                   sharing_create(TALLY_VARIABLE, sizeof *counts, TALLY_MAGIC, variables, error)))
        command_note("what is done will not be told: %s", error->message);
    if (!counts) {
        ending->exec_errno = child_exec(&child);
        return true;
    }
    if (!relay_run(&child, ending, error))
        return false;
    char *account = account_of(counts, is_recycling());
    if (!ending->exec_errno)
        command_note("%s", account);
    char *absentees = sharing_absentees(&counts->attendance);
    if (absentees)
        command_note("that is not the whole run: %s", absentees);
    free(absentees);
    free(account);
    return true;
}

static int fix(const struct invocation *call)
{
    json_t *variables = json_object();
    struct error error;
    struct ending ending = {0};
    bool worked =
        compose(call->options, variables, &error) && refuse_huge_pages(call->options, &error);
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

static const struct option_spec recycle = {.name = "recycle",
                                           .value_name = "WHETHER",
                                           .kind = OPTION_WORD,
                                           .words = "yes no",
                                           .fallback = "yes",
                                           .help = "keep large freed blocks for reuse"};
static const struct option_spec clear = {
    .name = "clear",
    .value_name = "WHETHER",
    .kind = OPTION_WORD,
    .words = "yes no",
    .fallback = "yes",
    .help = "clear them first; no is faster, and wrong if unwritten memory is read"};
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
static const struct option_spec huge = {
    .name = "huge",
    .value_name = "ADVICE",
    .kind = OPTION_WORD,
    .words = "yes no system",
    .help = "the advice to give; by default huge pages, and no advice"};
static const struct option_spec prefault = {.name = "prefault",
                                            .value_name = "METHOD",
                                            .kind = OPTION_WORD,
                                            .words = "none touch populate parallel",
                                            .fallback = "parallel",
                                            .help = "a method that keeps C's contents"};
static const struct option_spec min_size = {.name = "min-size",
                                            .kind = OPTION_SIZE,
                                            .most = BYTES_MOST,
                                            .fallback = TEXT_OF(FIX_MIN_MIB_DEFAULT) "M",
                                            .help = "smaller outputs are left alone"};
static const struct option_spec thp = {.name = "thp",
                                       .value_name = "MODE",
                                       .kind = OPTION_WORD,
                                       .words = "system no",
                                       .fallback = "system",
                                       .help =
                                           "whether the program may have transparent huge pages"};
static const struct option_spec verbose = {
    .name = "verbose",
    .help = "say at the end what was done, as on a terminal, and in each process"};
static const struct option_spec *const options[] = {&recycle, &clear,     &headroom, &when,
                                                    &huge,    &prefault,  &min_size, &thp,
                                                    &verbose, &print_env, NULL};

const struct command command_fix = {
    .name = "fix",
    .summary = "Run my unmodified program with the remedy applied.",
    .options = options,
    .operands = PROGRAM_OPERAND,
    .usage_status = STATUS_WRAPPER_FAILED,
    .main = fix,
};
