#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>

/* One thread's count repeats almost exactly, so a tenth more is no accident. */
#define EXCESS_LEAST 0.1

static void add_control(const struct evidence *evidence, json_t *finding)
{
    const double shared = record_real(evidence_row(evidence, "shared-pages"), "faults");
    const double own = record_real(evidence_row(evidence, "own-pages"), "faults");
    finding_count(finding, "shared_pages_faults", shared);
    finding_count(finding, "own_pages_faults", own);
    const bool confirmed = shared > (1 + EXCESS_LEAST) * own;
    json_object_set_new(json_object_get(finding, "evidence"), "confirmed",
                        isnan(shared + own) ? json_null() : json_boolean(confirmed));
    if (isnan(shared + own))
        finding_say(finding, "Unconfirmed: the control without a BLAS did not run.");
    else
        finding_say(finding, "%s without a BLAS: %s faults on shared pages, %s on their own.",
                    confirmed ? "Confirmed" : "NOT confirmed", text_number(shared).text,
                    text_number(own).text);
}

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const json_t *given = evidence->given;
    const json_t *alone = evidence_one_thread(evidence);
    if (!alone || alone == given || !record_is(given, "prefault", "none") ||
        evidence_fault_cost(evidence) == FAULTS_ABSENT)
        return false;
    /* Fewer huge pages, or the faults of thread stacks and NUMA balancing, would also add some. */
    if (!(fabs(record_real(given, "huge_share") - record_real(alone, "huge_share")) <= 0.1))
        return false;
    const double background = fmax(0, record_real(evidence_row(evidence, "resident"), "faults"));
    const double from_page_size = fmax(0, faults_of_first_touch(given, evidence->machine) -
                                              faults_of_first_touch(alone, evidence->machine));
    const double many = record_real(given, "faults");
    const double one = record_real(alone, "faults");
    const double excess =
        many - one - background - from_page_size * (record_real(given, "beta") == 0 ? 1 : 2);
    if (!(excess >= fmax(0.5, EXCESS_LEAST * one)))
        return false;
    finding_count(finding, "faults", many);
    finding_count(finding, "one_thread_faults", one);
    finding_count(finding, "threads", record_real(given, "threads_used"));
    finding_say(
        finding,
        "Threads fault the same page at once: %s faults a call with %zu threads, %s with one.",
        text_number(many).text, record_count(given, "threads_used"), text_number(one).text);
    add_control(evidence, finding);
    if (finding_holds(&finding_read_then_write, evidence))
        finding_say(finding, "Its cost cannot be told apart from that of read-then-write.");
    else if (!finding_cost(finding, evidence, given, evidence_prefaulted(evidence)))
        finding_say(finding, "Avoiding the race is not shown to save time.");
    return true;
}

const struct finding_rule finding_page_race = {"page-race", false, detect};
