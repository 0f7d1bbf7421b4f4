#include "trace/launch.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "experiment/program.h"
#include "preload/variables.h"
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

bool launch_preload(struct error *error)
{
    char *library = self_module(PRELOAD_LIBRARY, error);
    if (!library)
        return false;
    const bool usable =
        !strpbrk(library, " :") ||
        FAIL(error, "LD_PRELOAD cannot name %s, whose path holds a space or a colon", library);
    /* First, in case a BLAS is preloaded too; but a sanitizer's runtime insists on that place. */
    const char *own = getenv("LD_PRELOAD");
    own = own ? own : "";
    const char *sanitizer = strstr(own, "san");
    const int lead =
        sanitizer && (size_t)(sanitizer - own) < strcspn(own, " :") ? (int)strcspn(own, " :") : 0;
    char *list = text_format("%.*s", lead, own);
    text_add(&list, ":", "%s", library);
    if (own[lead])
        text_add(&list, ":", "%s", own + lead + (lead > 0));
    if (usable)
        setenv("LD_PRELOAD", list, 1);
    free(list);
    free(library);
    return usable;
}

int launch_failure_status(int exec_errno)
{
    return exec_errno == ENOENT ? 127 : 126;
}

struct ledger *launch_ledger(uint64_t measured_bytes, struct error *error)
{
    /* Reached through /proc, so the program inherits no descriptor, and no name is left behind. */
    const int file = memfd_create("gemmfault-ledger", MFD_CLOEXEC);
    char *path = text_format("/proc/%ld/fd/%d", (long)getpid(), file);
    struct ledger *ledger = MAP_FAILED;
    void (*const on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    const bool sized = file >= 0 && ftruncate(file, sizeof *ledger) == 0;
    signal(SIGXFSZ, on_size_limit);
    if (sized && access(path, R_OK | W_OK) == 0)
        ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (ledger == MAP_FAILED) {
        error_set(error, STATUS_FAILED, "cannot share memory with the program through %s: %s", path,
                  strerror(errno));
        ledger = NULL;
    } else {
        ledger->magic = LEDGER_MAGIC;
        ledger->measured_bytes = measured_bytes;
        ledger->start_ns = clock_ns();
        setenv(LEDGER_VARIABLE, path, 1);
    }
    free(path);
    return ledger;
}

char *launch_unobserved(const struct ledger *ledger)
{
    const unsigned library = ledger->unhooked >> 8;
    const enum unhooked why = ledger->unhooked & 0xff;
    if (why == HOOKED)
        return NULL;
    const bool named = library && library <= LEDGER_LIBRARIES;
    return text_format("calls into %.*s may be missing, because %s", LEDGER_PATH_MOST,
                       named ? ledger->libraries[library - 1].path : "a library",
                       unhooked_reason(why));
}

/*
 * A signal for the whole process group reaches the program by itself, and must not be passed on
 * again. Nothing in a signal says so, but a witness in the same group receives it too.
 */
struct witness {
    pid_t process;
    int reports;
};

static struct witness start_witness(const sigset_t *relayed)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (struct witness){-1, -1};
    const pid_t parent = getpid();
    const pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
        prctl(PR_SET_NAME, "signal-witness");
        for (int number = 0;
             getppid() == parent && (number <= 0 || write(ends[1], &number, sizeof number) > 0);)
            number = sigwaitinfo(relayed, NULL);
        _exit(0);
    }
    close(ends[1]);
    return (struct witness){process, ends[0]};
}

static void end_witness(struct witness witness)
{
    if (witness.process > 0) {
        kill(witness.process, SIGKILL);
        waitpid(witness.process, NULL, 0);
    }
    close(witness.reports);
}

static bool went_to_group(struct witness witness, int number)
{
    enum { PATIENCE_MS = 100 };
    int reported = 0;
    struct pollfd ready = {.fd = witness.reports, .events = POLLIN};
    while (reported != number && poll(&ready, 1, PATIENCE_MS) > 0 &&
           read(witness.reports, &reported, sizeof reported) > 0)
        continue;
    return reported == number;
}

static int relay_until_exit(pid_t child, struct witness witness, const sigset_t *relayed,
                            struct rusage *usage)
{
    int status = 0;
    while (wait4(child, &status, WNOHANG, usage) == 0) {
        siginfo_t origin;
        const int number = sigwaitinfo(relayed, &origin);
        if (number <= 0 || number == SIGCHLD)
            continue;
        const bool arrived = went_to_group(witness, number) && getpgid(child) == getpgrp();
        if (!arrived && origin.si_pid != child)
            kill(child, number);
    }
    return status;
}

bool launch_and_wait(char *const *program, json_t *sample, struct ending *ending,
                     struct error *error)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGXCPU, SIGWINCH, SIGURG};
    sigset_t relayed;
    sigset_t before;
    sigemptyset(&relayed);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        sigaddset(&relayed, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&relayed, number);
    /* They stay blocked to the end, so that a second Ctrl-C cannot cost the results. */
    sigprocmask(SIG_BLOCK, &relayed, &before);
    struct sigaction reaping;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &reaping);

    const struct witness witness = start_witness(&relayed);
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return FAIL(error, "cannot start %s: %s", program[0], strerror(errno));
    const int64_t start = clock_ns();
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
        sigaction(SIGCHLD, &reaping, NULL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(program[0], program);
        _exit(write(report[1], &(int){errno}, sizeof(int)) > 0 ? 127 : 126);
    }
    const bool started =
        child > 0 || FAIL(error, "cannot start %s: %s", program[0], strerror(errno));
    close(report[1]);
    if (read(report[0], &ending->exec_errno, sizeof ending->exec_errno) !=
        sizeof ending->exec_errno)
        ending->exec_errno = 0;
    close(report[0]);
    if (started) {
        struct rusage usage = {0};
        ending->wait_status = relay_until_exit(child, witness, &relayed, &usage);
        program_describe(sample, seconds_since(start), &usage);
    }
    end_witness(witness);
    return started;
}
