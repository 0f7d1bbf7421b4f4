#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

static size_t case_of(const struct evidence *evidence, const char *role)
{
    return plan_find_role(evidence->plan, role);
}

/*
 * Processes compete for the same cores, caches and memory as threads do, but each has its own copy
 * of the library. That its allocator alone slows down too ties the difference to that lock.
 */
static bool detect(const struct evidence *evidence, json_t *finding)
{
    const json_t *threads = evidence_row(evidence, "callers-threads");
    const json_t *processes = evidence_row(evidence, "callers-processes");
    const struct interval gain =
        plan_speedup(evidence->plan, case_of(evidence, "callers-processes"),
                     case_of(evidence, "callers-threads"));
    const struct interval lock_gain =
        plan_speedup(evidence->plan, case_of(evidence, "allocator-processes"),
                     case_of(evidence, "allocator-threads"));
    const double callers = record_real(threads, "callers");
    const double call_ms = 1e3 * callers / record_real(threads, "calls_per_s");
    const double lock_ms =
        1e3 * callers / record_real(evidence_row(evidence, "allocator-threads"), "calls_per_s");
    const struct interval cost = {call_ms * (1 - 1 / gain.middle), call_ms * (1 - 1 / gain.low),
                                  call_ms * (1 - 1 / gain.high)};
    /* A lock that is passed in a small part of the lost time, even at its busiest, is not the
     * cause. */
    if (!(gain.low > 1 + plan_margin(evidence->plan) && lock_gain.low > 1.5 &&
          10 * lock_ms > cost.middle))
        return false;
    finding_set_cost(finding, cost, threads, processes);
    finding_count(finding, "callers", callers);
    finding_count(finding, "threads_calls_per_s", record_real(threads, "calls_per_s"));
    finding_count(finding, "processes_calls_per_s", record_real(processes, "calls_per_s"));
    finding_count(finding, "allocator_slowdown", lock_gain.middle);
    finding_say(finding,
                "Into resident outputs, %.0f callers make %s calls a second as threads and %s as "
                "processes, and the library's allocator alone is %s times slower among threads. No "
                "prefault helps; use processes, larger calls or another BLAS.",
                callers, text_number(record_real(threads, "calls_per_s")).text,
                text_number(record_real(processes, "calls_per_s")).text,
                text_number(lock_gain.middle).text);
    return true;
}

const struct finding_rule finding_allocator_lock = {"allocator-lock", false, detect};
