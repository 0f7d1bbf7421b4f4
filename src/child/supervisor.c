#include "child/supervisor.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "child/family.h"
#include "child/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_WORDS_MOST = 320, REPLY_BYTES_MOST = 1 << 20 };

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t interruption;
static unsigned pauses;
static int64_t paused_ns;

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
}

int interrupt_received(void)
{
    return interruption;
}

int interrupt_set_aside(void)
{
    const int number = interruption;
    interruption = 0;
    return number;
}

void interrupt_restore(int number)
{
    if (number)
        interruption = number;
}

unsigned supervisor_pauses(void)
{
    return pauses;
}

double supervisor_paused_seconds(void)
{
    return (double)paused_ns * 1e-9;
}

/* The last bytes that came through a pipe, as a text. */
struct tail {
    int ends[2];
    size_t most, length;
    char *text;
};

static bool tail_open(struct tail *tail)
{
    return pipe2(tail->ends, O_CLOEXEC) == 0 && fcntl(tail->ends[0], F_SETFL, O_NONBLOCK) == 0;
}

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

/* Returns whether there was anything to read. */
static bool tail_read(struct tail *tail)
{
    char chunk[1 << 16];
    const ssize_t got = tail->ends[0] < 0 ? -1 : read(tail->ends[0], chunk, sizeof chunk);
    if (got == 0)
        close_end(&tail->ends[0]);
    if (got <= 0)
        return false;
    const size_t fresh = (size_t)got < tail->most ? (size_t)got : tail->most;
    const size_t kept = tail->length < tail->most - fresh ? tail->length : tail->most - fresh;
    char *text = heap_array(kept + fresh + 1, 1);
    if (tail->text)
        memcpy(text, tail->text + tail->length - kept, kept);
    memcpy(text + kept, chunk + got - fresh, fresh);
    for (char *zero = text; (zero = memchr(zero, '\0', (size_t)(text + kept + fresh - zero)));)
        *zero = ' ';
    free(tail->text);
    tail->text = text;
    tail->length = kept + fresh;
    return true;
}

struct supervision {
    const struct terms *terms;
    struct orders *orders;
    pid_t keeper;
    struct tail log, reply;
};

static void order_end(const struct supervision *run, int number)
{
    run->orders->end_with = number;
    kill(run->keeper, KEEPER_SIGNAL);
}

static void pause_with_family(const struct supervision *run)
{
    const int64_t start = clock_ns();
    run->orders->paused = true;
    family_stop(run->keeper);
    stop_self(SIGTSTP);
    const int64_t lost = clock_ns() - start;
    paused_ns += lost;
    run->orders->paused_ns += lost;
    run->orders->paused = false;
    family_signal(run->keeper, SIGCONT);
    kill(run->keeper, KEEPER_SIGNAL);
}

static void take_signal(const struct supervision *run, int number)
{
    if (number == SIGCHLD) /* A program that stops its whole group stops the keeper too. */
        kill(run->keeper, SIGCONT);
    if (number == SIGTSTP)
        pause_with_family(run);
    if (number == SIGTSTP || number == SIGCONT) {
        pauses++;
        if (run->terms->expendable && !interruption)
            order_end(run, SIGTERM);
    } else if (number != SIGCHLD) {
        /* Only a second Ctrl-C means "now": timeout(1) and batch systems send SIGTERM twice. */
        if (!interruption || number == SIGINT)
            order_end(run, interruption ? SIGKILL : number);
        interruption = number;
    }
}

/* Those that are ignored, or that end this process at once, are left to do so. */
static sigset_t signals_of_interest(void)
{
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGCONT);
    struct sigaction action;
    if (sigaction(SIGTSTP, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGTSTP);
    for (size_t i = 0; i < LENGTH(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler == note_interrupt)
            sigaddset(&taken, interrupts[i]);
    return taken;
}

static bool keeper_has_ended(pid_t keeper)
{
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)keeper, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid;
}

/* Returns the keeper's wait status. */
static int attend(struct supervision *run, int signals)
{
    if (interruption)
        order_end(run, interruption);
    struct signalfd_siginfo received;
    for (bool ended = false; !ended;) {
        struct pollfd ready[] = {{.fd = signals, .events = POLLIN},
                                 {.fd = run->log.ends[0], .events = POLLIN},
                                 {.fd = run->reply.ends[0], .events = POLLIN}};
        poll(ready, LENGTH(ready), -1);
        tail_read(&run->log);
        tail_read(&run->reply);
        ended = keeper_has_ended(run->keeper);
        while (read(signals, &received, sizeof received) == sizeof received) {
            take_signal(run, (int)received.ssi_signo);
            ended = keeper_has_ended(run->keeper);
        }
    }
    /* For a keeper that was killed. Until it is reaped, its id cannot pass to another group. */
    kill(-run->keeper, SIGKILL);
    int status = 0;
    waitpid(run->keeper, &status, 0);
    for (int i = 0; i < 64 && tail_read(&run->log) + tail_read(&run->reply); i++)
        continue;
    return status;
}

/* False with errno if the child could not be started. */
static bool run_under_keeper(struct supervision *run, const struct child *child)
{
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, there is no status to wait for. */
    sigset_t taken = signals_of_interest();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    const int signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0)
        return false;
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t supervisor = getpid();
    run->keeper = fork();
    if (run->keeper == 0) {
        close(signals);
        close_end(&run->log.ends[0]);
        close_end(&run->reply.ends[0]);
        keeper_main(child, run->terms, (struct channels){run->log.ends[1], run->reply.ends[1]},
                    supervisor, run->orders);
    }
    int refusal = run->keeper < 0 ? errno : 0;
    if (run->keeper > 0) {
        setpgid(run->keeper, run->keeper);
        close_end(&run->log.ends[1]);
        close_end(&run->reply.ends[1]);
        sigorset(&taken, &taken, &before);
        sigprocmask(SIG_SETMASK, &taken, NULL);
        const int status = attend(run, signals);
        if (!run->orders->settled)
            run->orders->ending.wait_status = status;
        refusal = run->orders->start_errno;
    }
    close(signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = refusal;
    return !refusal;
}

static bool judge(struct supervision *run, const struct child *child, struct error *error)
{
    const struct ending *ending = &run->orders->ending;
    const int status = ending->wait_status;
    if (ending->exec_errno) {
        char *text = child_exec_failure_text(child->words[0], ending->exec_errno);
        error_set(error, STATUS_FAILED, "%s", text);
        free(text);
        return false;
    }
    switch (run->orders->breach) {
    case BREACH_TIMEOUT:
        return FAIL(error, "%s ran past the timeout of %s s", child->role,
                    text_number(run->terms->timeout).text);
    case BREACH_MEMORY:
        return FAIL(error, "%s passed the memory cap of %s", child->role,
                    text_size(run->terms->memory_cap).text);
    case BREACH_OUTPUT:
        return FAIL(error, "%s wrote more than the %s of output that can be kept", child->role,
                    text_size(OUTPUT_BYTES_MOST).text);
    case BREACH_TERMINAL:
        return FAIL(error, "%s tried to use the terminal, which it cannot have while it is timed",
                    child->role);
    case BREACH_NONE:
        break;
    }
    if (run->orders->end_with)
        return FAIL(error, "%s was interrupted", child->role);
    if (status == 0)
        return true;
    const char *log = run->log.text ? text_trim(run->log.text) : "";
    const char *last_line = strrchr(log, '\n') ? strrchr(log, '\n') + 1 : log;
    char *how = child_failure_text(status);
    error_set(error, STATUS_FAILED, "%s %s%s%s", child->role, how, *log ? ": " : "", last_line);
    free(how);
    return false;
}

bool supervise(const struct child *child, const struct terms *terms, struct ending *ending,
               struct error *error)
{
    struct supervision run = {.terms = terms,
                              .orders = child_shared_memory(sizeof *run.orders),
                              .log = {.ends = {-1, -1}, .most = LAST_WORDS_MOST},
                              .reply = {.ends = {-1, -1}, .most = REPLY_BYTES_MOST}};
    if (!run.orders)
        return child_cannot_start(child, error);
    const bool started = tail_open(&run.log) && (!terms->reply || tail_open(&run.reply)) &&
                         run_under_keeper(&run, child);
    const bool succeeded = started ? judge(&run, child, error) : child_cannot_start(child, error);
    *ending = run.orders->ending;
    if (terms->reply)
        *terms->reply = run.reply.text;
    for (size_t i = 0; i < 2; i++) {
        close_end(&run.log.ends[i]);
        close_end(&run.reply.ends[i]);
    }
    free(run.log.text);
    munmap(run.orders, sizeof *run.orders);
    return succeeded;
}
