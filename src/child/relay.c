#include "child/relay.h"

#include "base/bare/clock.h"
#include "child/family.h"

#include <dirent.h>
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

struct relay {
    sigset_t all;
    sigset_t first_mask;
    struct sigaction first_reaping;
    pid_t child, waker;
    char *const *words;
    /*
     * A signal for the whole process group reaches the program by itself, and must not be passed on
     * again. Nothing in a signal says so, but a witness in the same group receives it too.
     */
    pid_t witness;
    int reports;
    unsigned witnessed[NSIG];
    int64_t last_report_ns;
    sigset_t overdue; /* These were pending already when the witness was last waited for. */
};

/* A reader sees the end of a pipe only once every copy of its other end is closed. */
static void release_inherited_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO && fcntl(file, F_GETFD) == 0)
            close(file);
    }
    if (folder)
        closedir(folder);
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        close(nothing);
    }
}

/* Returns 0 in a new process that dies with this one. */
static pid_t fork_helper(const char *name)
{
    const pid_t parent = getpid();
    const pid_t helper = fork();
    if (helper == 0) {
        prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
        prctl(PR_SET_NAME, name);
        if (getppid() != parent)
            _exit(0);
    }
    return helper;
}

static void end_helper(pid_t helper)
{
    if (helper > 0) {
        kill(helper, SIGKILL);
        waitpid(helper, NULL, 0);
    }
}

/* Whoever signals by command line then reaches the witness just when they reach the program. */
static void keep_only_in_command_line(char *const *words)
{
    char *line = program_invocation_name;
    memset(line, ' ', (size_t)(words[0] - line));
    *line = '-';
}

static bool start_witness(struct relay *relay)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    relay->witness = fork_helper("signal-witness");
    if (relay->witness == 0) {
        keep_only_in_command_line(relay->words);
        release_inherited_files();
        for (int number = 0; number <= 0 || write(ends[1], &number, sizeof number) > 0;)
            number = sigwaitinfo(&relay->all, NULL);
        _exit(0);
    }
    close(ends[1]);
    relay->reports = ends[0];
    return relay->witness > 0;
}

static bool went_to_group(struct relay *relay, int number)
{
    enum { PATIENCE_MS = 100 };
    /* Two signals can merge here and not there, and the spare report must not hide a later one. */
    if (seconds_since(relay->last_report_ns) > 1)
        memset(relay->witnessed, 0, sizeof relay->witnessed);
    struct pollfd ready = {.fd = relay->reports, .events = POLLIN};
    const int patience = sigismember(&relay->overdue, number) ? 1 : PATIENCE_MS;
    int reported;
    while (poll(&ready, 1, relay->witnessed[number] ? 0 : patience) > 0 &&
           read(relay->reports, &reported, sizeof reported) == sizeof reported) {
        relay->witnessed[reported % NSIG]++;
        relay->last_report_ns = clock_ns();
    }
    const bool witnessed = relay->witnessed[number] > 0;
    sigpending(&relay->overdue);
    if (witnessed)
        sigemptyset(&relay->overdue);
    relay->witnessed[number] = witnessed && number >= SIGRTMIN ? relay->witnessed[number] - 1 : 0;
    return witnessed;
}

/*
 * In this process's place it would have led the job, and making a group would have changed nothing.
 */
static bool child_took_the_job(const struct relay *relay)
{
    return getpgrp() == getpid() && getpgid(relay->child) == relay->child;
}

static void pass_on(struct relay *relay, int number, const siginfo_t *origin)
{
    const bool from_process = origin->si_code <= 0;
    if ((number == SIGCHLD && !from_process) ||
        (from_process && relay->waker > 0 && origin->si_pid == relay->waker))
        return;
    const bool to_group = went_to_group(relay, number);
    if (to_group && child_took_the_job(relay))
        kill(-relay->child, number);
    else if (to_group ? getpgid(relay->child) == getpgrp()
                      : from_process && origin->si_pid == relay->child)
        return;
    else if (origin->si_code == SI_QUEUE)
        sigqueue(relay->child, number, origin->si_value);
    else
        kill(relay->child, number);
}

static bool hand_over_terminal(const struct relay *relay)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal < 0)
        return false;
    const bool handed = tcgetpgrp(terminal) == getpgrp() && family_has_stopped_member(getpid()) &&
                        tcsetpgrp(terminal, relay->child) == 0;
    close(terminal);
    return handed && kill(-relay->child, SIGCONT) == 0;
}

/* The shell is watching this process, and has to see the job stop. */
static void follow_stop(struct relay *relay, int number)
{
    if ((number == SIGTTIN || number == SIGTTOU) && child_took_the_job(relay) &&
        hand_over_terminal(relay))
        return;
    /* Someone may continue the program alone, which a stopped parent would never hear of. */
    relay->waker = fork_helper("stop-watcher");
    while (relay->waker == 0) {
        clock_sleep(0.05);
        if (process_has_resumed(relay->child))
            kill(getppid(), SIGCONT);
    }
    stop_self(number);
    end_helper(relay->waker);
}

/* Under a child such as timeout(1), it is a grandchild that stops to wait for the terminal. */
static void await_signal(struct relay *relay)
{
    const struct timespec patience = timespec_of(getpgrp() == getpid() ? 0.25 : 3600);
    siginfo_t origin;
    if (sigtimedwait(&relay->all, &origin, &patience) > 0)
        pass_on(relay, origin.si_signo, &origin);
    else if (errno == EAGAIN && child_took_the_job(relay))
        hand_over_terminal(relay);
}

static void relay_until_exit(struct relay *relay, const struct relay_observer *observer,
                             struct ending *ending)
{
    for (;;) {
        const pid_t changed = wait4(observer ? -1 : relay->child, &ending->wait_status,
                                    WNOHANG | WUNTRACED, &ending->usage);
        const bool stopped = changed > 0 && WIFSTOPPED(ending->wait_status);
        if (changed == relay->witness && !stopped)
            relay->witness = 0;
        else if (observer && changed > 0 && !stopped)
            observer->reaped(observer->context, &ending->usage);
        if (changed == 0)
            await_signal(relay);
        else if (changed == relay->child && stopped)
            follow_stop(relay, WSTOPSIG(ending->wait_status));
        else if (changed == relay->child || changed < 0)
            return;
    }
}

static void restore_signals(const void *context)
{
    const struct relay *relay = context;
    sigaction(SIGCHLD, &relay->first_reaping, NULL);
    sigprocmask(SIG_SETMASK, &relay->first_mask, NULL);
}

bool relay_run(const struct child *child, const struct relay_observer *observer,
               struct ending *ending, struct error *error)
{
    struct relay relay = {.child = -1, .reports = -1, .words = child->words};
    sigemptyset(&relay.overdue);
    sigfillset(&relay.all);
    sigprocmask(SIG_BLOCK, &relay.all, &relay.first_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay.first_reaping);
    struct ending *shared = child_shared_memory(sizeof *shared);
    if (!shared)
        return child_cannot_start(child, error);
    if (observer)
        prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    const bool witnessed = start_witness(&relay);
    const int64_t start = clock_ns();
    if (witnessed)
        relay.child = child_start(child, restore_signals, &relay, shared);
    const bool started = relay.child > 0 || child_cannot_start(child, error);
    if (started) {
        release_inherited_files();
        if (observer)
            observer->started(observer->context, relay.child, relay.witness, start);
        relay_until_exit(&relay, observer, shared);
        shared->seconds = seconds_since(start);
    }
    *ending = *shared;
    end_helper(relay.witness);
    if (relay.reports >= 0)
        close(relay.reports);
    munmap(shared, sizeof *shared);
    return started;
}
