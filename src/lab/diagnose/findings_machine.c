/* The findings on what the machine and the library add to the cost. */
#include "base/text.h"
#include "lab/diagnose/finding.h"

#include <math.h>

static bool detect_no_huge_pages(const struct evidence *evidence, struct finding *finding)
{
    const char *reason = evidence->of[ROLE_GIVEN]->huge_shortfall;
    if (!reason)
        return false;
    const double share = evidence->of[ROLE_GIVEN]->huge_share;
    finding_count(finding, "huge_share", share);
    finding_say(finding, "Huge pages were asked for and cover %.0f%% of C: %s.", 100 * share,
                reason);
    const struct reading *obtained = evidence_prefaulted(evidence);
    if (obtained->huge_share > share + 0.5)
        finding_count(finding, "prefaulted_huge_share", obtained->huge_share);
    return true;
}

const struct finding_rule finding_no_huge_pages = {.code = "no-huge-pages",
                                                   .detect = detect_no_huge_pages};

static bool detect_compaction(const struct evidence *evidence, struct finding *finding)
{
    /* The counter is system-wide: another program's stalls would show with small pages too. */
    const struct reading *small = evidence->of[ROLE_SMALL_PAGES];
    const double stalls = evidence->of[ROLE_GIVEN]->compaction_stalls;
    const double elsewhere = small->compaction_stalls;
    if (!(stalls > 2 * elsewhere))
        return false;
    finding_count(finding, "compaction_stalls", stalls);
    finding_count(finding, "small_pages_stalls", elsewhere);
    finding_say(finding,
                "Faults wait while the kernel compacts memory for huge pages: %s stalls a call, %s "
                "with small pages (THP defrag is %s).",
                text_number(stalls).text, text_number(elsewhere).text, evidence->host.thp_defrag);
    finding_cost(finding, evidence, evidence->of[ROLE_GIVEN], small,
                 "the time that small pages save");
    return true;
}

const struct finding_rule finding_compaction = {.code = "compaction", .detect = detect_compaction};

static bool detect_remote_node(const struct evidence *evidence, struct finding *finding)
{
    const double share = evidence->of[ROLE_GIVEN]->remote_share;
    if (!(share >= 0.25))
        return false;
    const struct reading *local = evidence->of[ROLE_LOCAL_NODE];
    finding_count(finding, "remote_share", share);
    finding_count(finding, "local_policy_remote_share", local->remote_share);
    finding_say(finding,
                "%.0f%% of C lies on NUMA nodes where none of the threads may run (by node: %s).",
                100 * share, evidence->of[ROLE_GIVEN]->nodes);
    if (!isnan(local->remote_share))
        finding_say(finding, "With --numa local it is %.0f%%.", 100 * local->remote_share);
    finding_cost(finding, evidence, evidence->of[ROLE_GIVEN], local,
                 "the time that local memory saves");
    return true;
}

const struct finding_rule finding_remote_node = {.code = "remote-node",
                                                 .detect = detect_remote_node};

static bool detect_oversubscribed(const struct evidence *evidence, struct finding *finding)
{
    const double threads = evidence->of[ROLE_GIVEN]->threads;
    const double cpus = evidence->of[ROLE_GIVEN]->cpus;
    const double quota = evidence->host.cpu_quota;
    if (!(threads > fmax(1, fmin(cpus, quota))))
        return false;
    finding_count(finding, "threads", threads);
    finding_count(finding, "cpus", cpus);
    finding_count(finding, "cpu_quota", quota);
    finding_say(finding, "%.0f threads compete for %s %g CPU%s.", threads,
                quota < cpus ? "a cgroup quota of" : "only", fmin(cpus, quota),
                fmin(cpus, quota) == 1 ? "" : "s");
    const struct reading *fitting = evidence->of[ROLE_FITTING_THREADS];
    finding_cost(finding, evidence, evidence->of[ROLE_GIVEN],
                 fitting->ran ? fitting : evidence_one_thread(evidence),
                 "the time that fewer threads save");
    return true;
}

const struct finding_rule finding_oversubscribed = {.code = "oversubscribed",
                                                    .detect = detect_oversubscribed};

/* Cold memory is several times slower to fault; a small difference has likelier causes. */
#define SLOWDOWN_LEAST 1.15

static bool detect_cold_host_memory(const struct evidence *evidence, struct finding *finding)
{
    const bool given_primed = evidence->of[ROLE_GIVEN]->primed;
    const struct reading *cold = evidence->of[given_primed ? ROLE_PRIMING : ROLE_GIVEN];
    const struct reading *warm = evidence->of[given_primed ? ROLE_GIVEN : ROLE_PRIMING];
    const struct contrast ms = plan_contrast(evidence->plan, cold->index, warm->index, "ms");
    const double faults = cold->faults;
    if (!evidence->host.guest || !(ms.ratio.low > SLOWDOWN_LEAST) ||
        !(fabs(faults / warm->faults - 1) < 0.25))
        return false;
    finding_count(finding, "unprimed_faults", faults);
    finding_count(finding, "primed_faults", warm->faults);
    finding_say(finding,
                "This is a virtual machine, and as many faults take longer when their memory was "
                "not used just before (%s ms a call against %s): the host has to back it again.",
                text_number(ms.first).text, text_number(ms.second).text);
    finding_cost(finding, evidence, cold, warm, "the time that recently used memory saves");
    return true;
}

const struct finding_rule finding_cold_host_memory = {.code = "cold-host-memory",
                                                      .detect = detect_cold_host_memory};

/*
 * Processes compete for the same cores, caches and memory as threads do, but each has its own copy
 * of the library. That its allocator alone slows down too ties the difference to that lock.
 */
static bool detect_allocator_lock(const struct evidence *evidence, struct finding *finding)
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

const struct finding_rule finding_allocator_lock = {.code = "allocator-lock",
                                                    .detect = detect_allocator_lock};
