#include "experiment/callers.h"

#include "alloc/lock.h"
#include "base/clock.h"
#include "base/record.h"
#include "engine/statistics.h"
#include "experiment/team.h"
#include "sys/counters.h"
#include "sys/cpus.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SETTLING_SECONDS 0.01
enum { CALLS_LEAST = 10, PERIODS_MOST = 100 };

/* In shared memory, so that forked callers can use it as threads do. */
struct field {
    _Alignas(CACHE_SPAN) atomic_int stage;
    const struct callers *callers;
    double seconds;
    struct caller members[];
};

void caller_enter_stage(struct caller *caller, enum stage stage)
{
    /* A caller that got no CPU in all the counted stage passes over it, and counts nothing. */
    const int64_t sign = stage == STAGE_COUNTED ? -1 : caller->stage == STAGE_COUNTED;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    caller->counted_calls += sign * (int64_t)caller->calls;
    caller->waited_ns += sign * lock_waited_ns();
    caller->switches += sign * (usage.ru_nvcsw + usage.ru_nivcsw);
    caller->stage = stage;
}

static bool any_ended(const struct field *field)
{
    for (size_t i = 0; i < field->callers->count; i++)
        if (field->members[i].ended)
            return true;
    return false;
}

static uint64_t total_calls(const struct field *field)
{
    uint64_t total = 0;
    for (size_t i = 0; i < field->callers->count; i++)
        total += field->members[i].calls;
    return total;
}

static void keep_time(struct field *field)
{
    const struct callers *callers = field->callers;
    for (size_t i = 0; i < callers->count; i++)
        while (field->members[i].calls <= callers->warm_up_calls && !any_ended(field))
            clock_sleep(0.001);
    clock_sleep(SETTLING_SECONDS);
    const uint64_t before = total_calls(field);
    const int64_t start = clock_ns();
    field->stage = STAGE_COUNTED;
    for (size_t period = 0; period < PERIODS_MOST && !any_ended(field) &&
                            (!period || total_calls(field) - before < CALLS_LEAST * callers->count);
         period++)
        clock_sleep(callers->seconds);
    field->stage = STAGE_STOPPED;
    field->seconds = seconds_since(start);
}

static void work(struct field *field, struct caller *caller)
{
    caller->failed = !field->callers->work(field->callers->context, caller);
    caller->ended = true;
}

static void work_in_process(struct field *field, struct caller *caller)
{
    const pid_t child = fork();
    if (child == 0) {
        work(field, caller);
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
    struct field *field = context;
    if (member == 0)
        keep_time(field);
    else
        (field->callers->as_processes ? work_in_process : work)(field, &field->members[member - 1]);
}

static bool sum_up(const struct field *field, json_t *sample, struct error *error)
{
    const struct callers *callers = field->callers;
    struct moments rates = {0};
    double waited = 0;
    double switches = 0;
    for (const struct caller *caller = field->members; caller < field->members + callers->count;
         caller++) {
        if (caller->failed) {
            *error = caller->error;
            return false;
        }
        moments_add(&rates, (double)caller->counted_calls / field->seconds);
        waited += (double)caller->waited_ns * 1e-9;
        switches += (double)caller->switches;
    }
    record_set_real(sample, "calls_per_s", rates.mean * rates.count);
    record_set_real(sample, "caller_mean", rates.mean);
    record_set_real(sample, "caller_sd", moments_deviation(&rates));
    record_set_real(sample, "caller_min", rates.least);
    record_set_real(sample, "caller_max", rates.most);
    record_set_real(sample, "switches_per_s", switches / field->seconds);
    record_set_real(sample, "seconds", field->seconds);
    /* A wait that began in the counted stage can run on past its end. */
    if (callers->lock_timed)
        record_set_real(
            sample, "lock_wait_share",
            waited < field->seconds * rates.count ? waited / field->seconds / rates.count : 1);
    if (!callers->as_processes)
        record_set_real(sample, "peak_rss_mib", usage_peak_mib());
    return rates.most > 0 ||
           FAIL(error, "no call began in %.1f s; raise --seconds", field->seconds);
}

bool callers_run(const struct callers *callers, json_t *sample, struct error *error)
{
    const size_t bytes = sizeof(struct field) + callers->count * sizeof(struct caller);
    struct field *field =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (field == MAP_FAILED)
        return FAIL(error, "cannot map the callers' counters: %s", strerror(errno));
    field->callers = callers;
    for (size_t i = 0; i < callers->count; i++) {
        field->members[i].current_stage = &field->stage;
        field->members[i].index = i;
    }
    const bool ran =
        team_run(callers->count + 1, callers->count <= cpus_usable(), take_part, field, error) &&
        sum_up(field, sample, error);
    munmap(field, bytes);
    return ran;
}
