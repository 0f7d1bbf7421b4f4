#include "cmd/command.h"

#include "base/record.h"
#include "base/text.h"
#include "lab/contend/contend.h"
#include "lab/gemm/gemm.h"
#include "lab/gpu/gpu.h"
#include "lab/ipi/ipi.h"
#include "program/run/run.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

const struct command *const commands[] = {
    &command_diagnose, &command_trace,   &command_fix,    &command_tune, &command_run,
    &command_sweep,    &command_contend, &command_ipi,    &command_gpu,  &command_report,
    &command_compare,  &command_info,    &command_survey, NULL,
};

const struct command *const command_default = &command_run;

const struct experiment *const experiments[] = {&experiment_gemm,    &experiment_contend,
                                                &experiment_ipi,     &experiment_gpu,
                                                &experiment_program, NULL};

const struct command *command_find(const char *name)
{
    const struct command *const *at = commands;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}

const struct command *command_of(const struct plan *plan)
{
    return command_find(record_text(plan->header, "command"));
}

void command_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    /* In one write, since several ranks may share the stream. */
    char *line;
    FILE *stream = text_stream(&line);
    text_write_visible(stream, text, strlen(text));
    fclose(stream);
    fprintf(stderr, NOTE_PREFIX "%s\n", line);
    free(line);
    free(text);
}

int command_fail(const struct error *error)
{
    command_note("%s", error->message);
    return (int)error->status;
}

void command_die_of(int signal_number)
{
    /* A core of this process would only hide that of a program that it ran. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}

int command_end_as(const char *program, const struct ending *ending)
{
    if (ending->exec_errno) {
        char *text = child_exec_failure_text(program, ending->exec_errno);
        command_note("%s", text);
        free(text);
        return child_failure_status(ending->exec_errno);
    }
    if (WIFSIGNALED(ending->wait_status))
        command_die_of(WTERMSIG(ending->wait_status));
    return WEXITSTATUS(ending->wait_status);
}
