/* fix: runs the user's program with the preloaded libraries told what to do. */
#include "program/fix/fix.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "child/relay.h"
#include "cmd/command.h"
#include "inside/shared/variables.h"
#include "program/run/run.h"

#include <stdlib.h>
#include <unistd.h>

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

/* With no line to print afterwards, this process simply becomes the program. */
static bool run_program(const struct invocation *call, const struct fix_setup *setup,
                        struct ending *ending, struct error *error)
{
    json_t *variables = setup->variables;
    const struct child child = {"the program", call->program, variables};
    const struct tally *counts = NULL;
    if (!filter_trial(variables, error))
        command_note("the program is left as it is, because %s", error->message);
    else if ((setup->verbose || isatty(STDERR_FILENO)) &&
             !(counts =
                   sharing_create(TALLY_VARIABLE, sizeof *counts, TALLY_MAGIC, variables, error)))
        command_note("what is done will not be told: %s", error->message);
    if (!counts) {
        ending->exec_errno = child_exec(&child);
        return true;
    }
    if (!relay_run(&child, NULL, ending, error))
        return false;
    char *summary = fix_summary(counts, setup->recycling);
    if (!ending->exec_errno)
        command_note("%s", summary);
    char *missed = sharing_missed(&counts->program_counts);
    if (missed)
        command_note("that is not the whole run: %s", missed);
    free(missed);
    free(summary);
    return true;
}

static int fix(const struct invocation *call)
{
    struct fix_setup setup;
    struct error error;
    struct ending ending = {0};
    bool worked = fix_setup(call->options, &setup, &error);
    if (worked && setup.does_nothing)
        command_note("on several NUMA nodes a prefault decides placement, so none is made by "
                     "default; --when always overrides that");
    if (worked && record_flag(call->options, "print-env"))
        print_variables(setup.variables);
    else if (worked)
        worked = run_program(call, &setup, &ending, &error);
    json_decref(setup.variables);
    if (worked)
        return command_end_as(call->program[0], &ending);
    command_fail(&error);
    return STATUS_WRAPPER_FAILED;
}

static const struct option_spec recycle = {
    .name = "recycle",
    .value_name = "WHETHER",
    .kind = OPTION_WORD,
    .words = "yes no",
    .fallback = "yes",
    .help = "keep freed memory for reuse, and give new memory huge pages"};
static const struct option_spec clear = {
    .name = "clear",
    .value_name = "WHETHER",
    .kind = OPTION_WORD,
    .words = "yes no",
    .fallback = "yes",
    .help = "clear it first; no is faster, and wrong if unwritten memory is read"};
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
