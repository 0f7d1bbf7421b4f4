#include "diagnose/finding.h"

#include "base/text.h"

/*
 * Processes compete for the same cores, caches and memory as threads do, but each has its own copy
 * of the library. That its allocator alone slows down too ties the difference to that lock.
 */
static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *threads = evidence->of[ROLE_CALLERS_THREADS];
    const struct reading *processes = evidence->of[ROLE_CALLERS_PROCESSES];
    const struct interval gain =
        evidence_slowdown(evidence, ROLE_CALLERS_THREADS, ROLE_CALLERS_PROCESSES);
    const struct interval lock_gain =
        evidence_slowdown(evidence, ROLE_ALLOCATOR_THREADS, ROLE_ALLOCATOR_PROCESSES);
    const double callers = threads->callers;
    const double call_ms = 1e3 * callers / threads->calls_per_s;
    const double lock_ms = 1e3 * callers / evidence->of[ROLE_ALLOCATOR_THREADS]->calls_per_s;
    const struct interval cost = {call_ms * (1 - 1 / gain.middle), call_ms * (1 - 1 / gain.low),
                                  call_ms * (1 - 1 / gain.high)};
    /* A lock that is passed in a small part of the lost time, even at its busiest, is not the
     * cause. */
    if (!(gain.low > 1 + evidence->margin && lock_gain.low > 1.5 && 10 * lock_ms > cost.middle))
        return false;
    finding_set_cost(finding, cost, threads, processes, "the time that callers save as processes");
    finding_count(finding, "callers", callers);
    finding_count(finding, "threads_calls_per_s", threads->calls_per_s);
    finding_count(finding, "processes_calls_per_s", processes->calls_per_s);
    finding_count(finding, "allocator_slowdown", lock_gain.middle);
    finding_say(finding,
                "Into resident outputs, %.0f callers make %s calls a second as threads and %s as "
                "processes, and the library's allocator alone is %s times slower among threads. No "
                "prefault helps; use processes, larger calls or another BLAS.",
                callers, text_number(threads->calls_per_s).text,
                text_number(processes->calls_per_s).text, text_number(lock_gain.middle).text);
    return true;
}

const struct finding_rule finding_allocator_lock = {.code = "allocator-lock", .detect = detect};
