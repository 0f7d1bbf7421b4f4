#include "engine/process.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "sys/machine.h"
#include "sys/self.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t interruption;

static void note_interrupt(int number)
{
    interruption = number;
}

void interrupts_defer(void)
{
    const struct sigaction note = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    struct sigaction before;
    sigaction(SIGINT, &note, NULL);
    sigaction(SIGTERM, &note, NULL);
    sigaction(SIGHUP, &note, &before);
    if (before.sa_handler == SIG_IGN) /* Under nohup. */
        sigaction(SIGHUP, &before, NULL);
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, there is no status to wait for. */
}

int interrupt_received(void)
{
    return interruption;
}

void environment_assign(const char *assignment)
{
    char *value = text_copy(assignment);
    char *name = strsep(&value, "=");
    setenv(name, value ? value : "", 1);
    free(name);
}

void environment_preload(const char *library)
{
    const char *present = getenv("LD_PRELOAD");
    char *list = present && *present ? text_format("%s:%s", library, present) : text_copy(library);
    setenv("LD_PRELOAD", list, 1);
    free(list);
}

char *process_ending(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return text_format("exited with status %d", WEXITSTATUS(wait_status));
    return text_format("was killed by signal %d (%s)", WTERMSIG(wait_status),
                       strsignal(WTERMSIG(wait_status)));
}

char *process_last_words(int file)
{
    char tail[320] = "";
    const off_t room = sizeof tail - 1;
    const off_t size = lseek(file, 0, SEEK_END);
    if (pread(file, tail, (size_t)room, size > room ? size - room : 0) < 0)
        return text_copy("");
    const char *last = strrchr(text_trim(tail), '\n');
    return text_copy(last ? last + 1 : tail);
}

_Noreturn static void become_trial(const struct plan *plan, size_t index, int reply, int log,
                                   pid_t parent)
{
    setpgid(0, 0);
    signal(SIGTERM, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (getppid() != parent)
        _exit(STATUS_FAILED);

    const struct plan_case *item = &plan->cases[index];
    json_t *request =
        json_pack("{ss sO so si}", "experiment", item->experiment->name, "axes", item->axes,
                  "settings", plan_case_settings(plan, index), "reply", fcntl(reply, F_DUPFD, 3));
    if (item->experiment->prepare_environment)
        item->experiment->prepare_environment(item->axes);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);

    size_t words = 0;
    while (plan->program && plan->program[words])
        words++;
    char **arguments = heap_array(words + 4, sizeof *arguments);
    arguments[0] = text_copy(self_path());
    arguments[1] = text_copy(TRIAL_COMMAND);
    arguments[2] = json_dumps(request, JSON_COMPACT);
    for (size_t i = 0; i < words; i++)
        arguments[3 + i] = plan->program[i];
    execv(arguments[0], arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(127);
}

/* `waiting` is the mask under which an interrupt can arrive; it is blocked at all other times. */
static void await_reply(int reply, pid_t child, const sigset_t *waiting)
{
    struct pollfd ready = {.fd = reply, .events = POLLIN};
    while (!interruption && ppoll(&ready, 1, NULL, waiting) < 0 && errno == EINTR)
        continue;
    if (interruption) {
        kill(child, SIGTERM);
        poll(&ready, 1, 1000);
    }
}

static json_t *unpack_reply(json_t *reply, int wait_status, int log, struct error *error)
{
    const enum status status = (enum status)record_count(reply, "status");
    if (reply && status != STATUS_OK) {
        error_set(error, status, "%s", record_text(reply, "reason"));
    } else if (reply && wait_status == 0) {
        return json_incref(json_object_get(reply, "sample"));
    } else {
        char *ending = process_ending(wait_status);
        char *words = process_last_words(log);
        error_set(error, STATUS_FAILED, "the trial %s%s%s", ending, *words ? ": " : "", words);
        free(words);
        free(ending);
    }
    return NULL;
}

static json_t *collect(pid_t child, int reply_file, int log, const sigset_t *waiting,
                       struct error *error)
{
    await_reply(reply_file, child, waiting);
    json_t *reply = interruption ? NULL : json_loadfd(reply_file, JSON_DISABLE_EOF_CHECK, NULL);
    /* Until the child is reaped its id cannot pass to another process or group. */
    siginfo_t ended;
    if (!interruption)
        waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT);
    kill(-child, SIGKILL);
    int wait_status = 0;
    waitpid(child, &wait_status, 0);
    json_t *sample = unpack_reply(reply, wait_status, log, error);
    json_decref(reply);
    return sample;
}

json_t *process_run_trial(const struct plan *plan, size_t index, struct error *error)
{
    sigset_t deferred;
    sigset_t before;
    sigemptyset(&deferred);
    sigaddset(&deferred, SIGINT);
    sigaddset(&deferred, SIGTERM);
    sigaddset(&deferred, SIGHUP);
    sigprocmask(SIG_BLOCK, &deferred, &before);

    int reply[2] = {-1, -1};
    const int log = memfd_create("gemmfault-log", MFD_CLOEXEC);
    const pid_t parent = getpid();
    const pid_t child = log >= 0 && pipe2(reply, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become_trial(plan, index, reply[1], log, parent);
    if (child < 0)
        error_set(error, STATUS_FAILED, "cannot start a trial: %s", strerror(errno));
    close(reply[1]);
    json_t *sample = NULL;
    if (child > 0) {
        setpgid(child, child);
        sample = collect(child, reply[0], log, &before, error);
    }
    close(reply[0]);
    close(log);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return sample;
}

static void end_group(int number)
{
    (void)number;
    kill(-getpid(), SIGKILL);
    _exit(STATUS_FAILED);
}

int process_serve_trial(char *const *arguments)
{
    signal(SIGTERM, end_group);
    json_t *request = arguments[0] ? json_loads(arguments[0], 0, NULL) : NULL;
    const struct experiment *experiment = experiment_find(record_text(request, "experiment"));
    const int file = (int)record_count(request, "reply");
    if (!experiment || !experiment->run || fcntl(file, F_SETFD, FD_CLOEXEC) != 0) {
        json_decref(request);
        return STATUS_USAGE;
    }
    json_t *machine = machine_read();
    const struct trial trial = {json_object_get(request, "axes"),
                                json_object_get(request, "settings"), machine, arguments + 1};
    json_t *reply = json_pack("{s{}}", "sample");
    struct error error;
    if (!experiment->run(&trial, json_object_get(reply, "sample"), &error)) {
        record_set_count(reply, "status", error.status);
        record_set_text(reply, "reason", error.message);
    }
    const int written = json_dumpfd(reply, file, JSON_COMPACT | RECORD_DUMP_FLAGS);
    json_decref(reply);
    json_decref(machine);
    json_decref(request);
    return written == 0 ? STATUS_OK : STATUS_FAILED;
}
