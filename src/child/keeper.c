#include "child/keeper.h"

#include "base/bare/clock.h"
#include "child/family.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_SECONDS 0.1
#define GRACE_SECONDS 3.0
/* A family that is past its memory cap may still be growing. */
#define MEMORY_GRACE_SECONDS 0.25

struct keeper {
    const struct terms *terms;
    struct channels channels;
    struct orders *orders;
    pid_t supervisor, child;
    int64_t start_ns;
    bool child_ended;
};

static void prepare_child(const void *context)
{
    const struct keeper *keeper = context;
    const struct terms *terms = keeper->terms;
    if (terms->input >= 0)
        dup2(terms->input, STDIN_FILENO);
    dup2(terms->output >= 0 ? terms->output : keeper->channels.log, STDOUT_FILENO);
    dup2(keeper->channels.log, STDERR_FILENO);
    if (keeper->channels.reply >= 0 && dup2(keeper->channels.reply, REPLY_FILE) == REPLY_FILE)
        fcntl(REPLY_FILE, F_SETFD, 0);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void await_news(double seconds)
{
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    sigaddset(&news, KEEPER_SIGNAL);
    const struct timespec patience = timespec_of(fmax(0, fmin(seconds, 3600)));
    sigtimedwait(&news, NULL, &patience);
}

/* Collects those that have ended. Returns whether any descendant is left. */
static bool reap(struct keeper *keeper)
{
    struct orders *orders = keeper->orders;
    struct rusage usage;
    int status;
    pid_t process;
    while ((process = wait4(-1, &status, WNOHANG | WUNTRACED, &usage)) > 0) {
        if (orders->settled)
            continue;
        if (WIFSTOPPED(status) && (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU)) {
            orders->breach = BREACH_TERMINAL;
        } else if (!WIFSTOPPED(status) && process == keeper->child) {
            orders->ending.seconds = seconds_since(keeper->start_ns);
            orders->ending.wait_status = status;
            orders->ending.usage = usage;
            keeper->child_ended = true;
        }
    }
    return process == 0;
}

static enum breach inspect(const struct terms *terms)
{
    struct stat facts;
    if (terms->output >= 0 && fstat(terms->output, &facts) == 0 &&
        (double)facts.st_size > OUTPUT_BYTES_MOST)
        return BREACH_OUTPUT;
    return !isnan(terms->memory_cap) && family_exceeds(getpid(), terms->memory_cap) ? BREACH_MEMORY
                                                                                    : BREACH_NONE;
}

static void watch_over(struct keeper *keeper)
{
    const struct terms *terms = keeper->terms;
    struct orders *orders = keeper->orders;
    /* A trial that has no limits is not disturbed by polling. */
    double inspection = terms->output >= 0 || !isnan(terms->memory_cap) ? POLL_SECONDS : INFINITY;
    while (reap(keeper) && !keeper->child_ended && !orders->breach && !orders->end_with &&
           getppid() == keeper->supervisor) {
        const bool paused = orders->paused;
        const int64_t now = clock_ns();
        const double ran = (double)(now - keeper->start_ns - orders->paused_ns) * 1e-9;
        if (paused) {
            await_news(INFINITY);
        } else if (ran > terms->timeout) {
            orders->breach = BREACH_TIMEOUT;
        } else if (ran >= inspection) {
            orders->breach = inspect(terms);
            /* Among thousands of processes a look takes long, and gets a twentieth of the time. */
            inspection = ran + fmax(POLL_SECONDS, 20 * seconds_since(now));
        } else {
            await_news(fmin(inspection, terms->timeout) - ran);
        }
    }
}

static void end_family(struct keeper *keeper)
{
    enum { KILLS_MOST = 200 };
    const struct orders *orders = keeper->orders;
    if (!reap(keeper))
        return;
    family_signal(getpid(), orders->end_with ? orders->end_with : SIGTERM);
    family_signal(getpid(), SIGCONT);
    const double grace = orders->breach == BREACH_MEMORY ? MEMORY_GRACE_SECONDS : GRACE_SECONDS;
    const int64_t asked = clock_ns();
    while (reap(keeper) && orders->end_with != SIGKILL && seconds_since(asked) < grace)
        await_news(grace - seconds_since(asked));
    /* Bounded, since a process that has become another user's cannot be killed. */
    for (int kills = 0; kills < KILLS_MOST && reap(keeper); kills++) {
        family_signal(getpid(), SIGKILL);
        await_news(0.02);
    }
}

void keeper_main(const struct child *child, const struct terms *terms, struct channels channels,
                 pid_t supervisor, struct orders *orders)
{
    setpgid(0, 0);
    prctl(PR_SET_NAME, "child-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    prctl(PR_SET_PDEATHSIG, (unsigned long)KEEPER_SIGNAL);
    struct keeper keeper = {.terms = terms,
                            .channels = channels,
                            .orders = orders,
                            .supervisor = supervisor,
                            .start_ns = clock_ns()};
    keeper.child = child_start(child, prepare_child, &keeper, &orders->ending);
    orders->start_errno = keeper.child < 0 ? errno : 0;
    close(channels.log);
    close(channels.reply);
    watch_over(&keeper);
    if (!orders->breach && (double)orders->ending.usage.ru_maxrss * 1024 > terms->memory_cap)
        orders->breach = BREACH_MEMORY;
    orders->settled = true;
    end_family(&keeper);
    _exit(0);
}
