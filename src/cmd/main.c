#include "base/heap.h"
#include "base/keys.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "cmd/command.h"
#include "cmd/options.h"
#include "engine/process.h"
#include "lab/survey/survey.h"
#include "sys/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void out_of_memory(void)
{
    fputs("gemmfault: out of memory\n", stderr);
    _exit(STATUS_FAILED);
}

static bool use_sysroot(const char *directory, struct error *error)
{
    if (!*directory)
        return true;
    sys_set_root(directory);
    char *meminfo = sys_read("/proc/meminfo");
    const bool found = meminfo != NULL;
    free(meminfo);
    return found ||
           MISUSE(error, "--sysroot: %s holds no proc/meminfo, so it is no saved tree", directory);
}

static int run_command(const struct command *command, char **words, size_t first)
{
    struct invocation call;
    struct error error;
    int status = STATUS_OK;
    if (!arguments_parse(command, words, first, &call, &error) ||
        !use_sysroot(record_text(call.options, "sysroot"), &error) ||
        !written_files_are_apart(&call, NULL, &error)) {
        command_fail(&error);
        status = command->usage_status ? command->usage_status : STATUS_USAGE;
    } else if (record_flag(call.options, "help")) {
        help_command(command);
    } else {
        status = command->main(&call);
    }
    arguments_free(&call);
    return status;
}

static int serve_as_client(void)
{
    struct error error;
    double sum = 0;
    if (!client_run(&sum, &error))
        return command_fail(&error);
    printf("%.17g\n", sum);
    return STATUS_OK;
}

static int dispatch(char **words)
{
    const char *first = words[1] ? words[1] : "";
    if (strcmp(first, TRIAL_COMMAND) == 0)
        return process_serve_trial(words + 2, experiments);
    if (strcmp(first, PRELOADED_COMMAND) == 0)
        return words[2] && preload_is_loaded(words[2]) ? STATUS_OK : STATUS_UNSUPPORTED;
    if (strcmp(first, CLIENT_COMMAND) == 0)
        return serve_as_client();
    const bool wants_help = text_among(first, "--help -h help");
    const char *name = wants_help && words[2] ? words[2] : first;
    const struct command *command = command_find(name);
    if (strcmp(first, "__names") == 0) {
        help_names();
    } else if (strcmp(first, "__keys") == 0) {
        vocabulary_declare();
        keys_list(stdout);
    } else if (text_among(first, "--version -V")) {
        puts("gemmfault " PACKAGE_VERSION);
    } else if (!command && *name && *name != '-' && strcmp(name, "help") != 0) {
        command_note("'%s' is not a command; see gemmfault --help", name);
        return STATUS_USAGE;
    } else if (wants_help) {
        if (command)
            help_command(command);
        else
            help_overview();
    } else {
        return command ? run_command(command, words, 2) : run_command(command_default, words, 1);
    }
    return STATUS_OK;
}

/* Or the next file to be opened would become one. They close again for a program that is run. */
static void occupy_standard_streams(void)
{
    int file;
    while ((file = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && file <= STDERR_FILENO)
        continue;
    if (file >= 0)
        close(file);
}

int main(int count, char **words)
{
    occupy_standard_streams();
    heap_on_exhaustion(out_of_memory);
    json_set_alloc_funcs(heap_bytes, free);
    if (getenv(CHECK_KEYS_VARIABLE))
        vocabulary_declare();
    const int status = count ? dispatch(words) : STATUS_USAGE;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        command_note("cannot write the output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
