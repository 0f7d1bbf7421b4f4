#include "lab/measure/callers.h"

#include "base/bare/clock.h"
#include "base/record.h"
#include "engine/statistics.h"
#include "lab/alloc/lock.h"
#include "sys/counters.h"
#include "sys/cpus.h"
#include "sys/team.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SETTLING_SECONDS 0.01
enum { CALLS_LEAST = 10, PERIODS_MOST = 100 };

/* In shared memory, so that forked callers can use it as threads do. */
struct crowd {
    _Alignas(CACHE_SPAN) atomic_int stage;
    const struct callers *callers;
    double seconds;
    struct caller members[];
};

void caller_enter_stage(struct caller *caller, enum stage stage)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    const struct caller_counts now = {.calls = (int64_t)caller->calls,
                                      .waited_ns = lock_waited_ns(),
                                      .switches = usage.ru_nvcsw + usage.ru_nivcsw};
    /* A caller that got no CPU in all the counted stage passes over it, and counts nothing. */
    if (stage == STAGE_COUNTED)
        caller->at_start = now;
    else if (caller->stage == STAGE_COUNTED)
        caller->counted =
            (struct caller_counts){.calls = now.calls - caller->at_start.calls,
                                   .waited_ns = now.waited_ns - caller->at_start.waited_ns,
                                   .switches = now.switches - caller->at_start.switches};
    caller->stage = stage;
}

static bool any_ended(const struct crowd *crowd)
{
    for (size_t i = 0; i < crowd->callers->count; i++)
        if (crowd->members[i].ended)
            return true;
    return false;
}

static uint64_t total_calls(const struct crowd *crowd)
{
    uint64_t total = 0;
    for (size_t i = 0; i < crowd->callers->count; i++)
        total += crowd->members[i].calls;
    return total;
}

static void keep_time(struct crowd *crowd)
{
    const struct callers *callers = crowd->callers;
    for (size_t i = 0; i < callers->count; i++)
        while (crowd->members[i].calls <= callers->warm_up_calls && !any_ended(crowd))
            clock_sleep(0.001);
    clock_sleep(SETTLING_SECONDS);
    const uint64_t before = total_calls(crowd);
    const int64_t start = clock_ns();
    crowd->stage = STAGE_COUNTED;
    for (size_t period = 0; period < PERIODS_MOST && !any_ended(crowd) &&
                            (!period || total_calls(crowd) - before < CALLS_LEAST * callers->count);
         period++)
        clock_sleep(callers->seconds);
    crowd->stage = STAGE_STOPPED;
    crowd->seconds = seconds_since(start);
}

static void work(struct crowd *crowd, struct caller *caller)
{
    caller->failed = !crowd->callers->work(crowd->callers->context, caller);
    caller->ended = true;
}

static void work_in_process(struct crowd *crowd, struct caller *caller)
{
    const pid_t child = fork();
    if (child == 0) {
        work(crowd, caller);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        caller->failed = !FAIL(&caller->error, "a caller's process %s",
                               child < 0 ? "could not be started" : "crashed");
    caller->ended = true;
}

static void take_part(void *context, size_t member)
{
    struct crowd *crowd = context;
    if (member == 0)
        keep_time(crowd);
    else
        (crowd->callers->as_processes ? work_in_process : work)(crowd, &crowd->members[member - 1]);
}

static bool sum_up(const struct crowd *crowd, json_t *sample, struct error *error)
{
    const struct callers *callers = crowd->callers;
    struct moments rates = {0};
    double waited = 0;
    double switches = 0;
    for (const struct caller *caller = crowd->members; caller < crowd->members + callers->count;
         caller++) {
        if (caller->failed) {
            *error = caller->error;
            return false;
        }
        moments_add(&rates, (double)caller->counted.calls / crowd->seconds);
        waited += (double)caller->counted.waited_ns * 1e-9;
        switches += (double)caller->counted.switches;
    }
    record_set_real(sample, "calls_per_s", rates.mean * rates.count);
    record_set_real(sample, "caller_mean", rates.mean);
    record_set_real(sample, "caller_sd", moments_deviation(&rates));
    record_set_real(sample, "caller_min", rates.least);
    record_set_real(sample, "caller_max", rates.most);
    record_set_real(sample, "switches_per_s", switches / crowd->seconds);
    record_set_real(sample, "seconds", crowd->seconds);
    /* A wait that began in the counted stage can run on past its end. */
    if (callers->lock_timed)
        record_set_real(
            sample, "lock_wait_share",
            waited < crowd->seconds * rates.count ? waited / crowd->seconds / rates.count : 1);
    if (!callers->as_processes)
        record_set_real(sample, "peak_rss_mib", usage_peak_mib());
    return rates.most > 0 ||
           FAIL(error, "no call began in %.1f s; raise --seconds", crowd->seconds);
}

bool callers_run(const struct callers *callers, json_t *sample, struct error *error)
{
    const size_t bytes = sizeof(struct crowd) + callers->count * sizeof(struct caller);
    struct crowd *crowd =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (crowd == MAP_FAILED)
        return FAIL(error, "cannot map the callers' counters: %s", strerror(errno));
    crowd->callers = callers;
    for (size_t i = 0; i < callers->count; i++) {
        crowd->members[i].current_stage = &crowd->stage;
        crowd->members[i].index = i;
    }
    const bool ran =
        team_run(callers->count + 1, callers->count <= cpus_usable(), take_part, crowd, error) &&
        sum_up(crowd, sample, error);
    munmap(crowd, bytes);
    return ran;
}
