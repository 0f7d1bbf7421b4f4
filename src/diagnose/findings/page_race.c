#include "diagnose/finding.h"

#include "base/text.h"

#include <math.h>

/* One thread's count repeats almost exactly, so a tenth more is no accident. */
#define EXCESS_LEAST 0.1

static void add_control(const struct evidence *evidence, struct finding *finding)
{
    const double shared = evidence->of[ROLE_SHARED_PAGES]->faults;
    const double own = evidence->of[ROLE_OWN_PAGES]->faults;
    finding_count(finding, "shared_pages_faults", shared);
    finding_count(finding, "own_pages_faults", own);
    const bool confirmed = shared > (1 + EXCESS_LEAST) * own;
    finding_flag(finding, "confirmed", isnan(shared + own) ? (double)NAN : (double)confirmed);
    if (isnan(shared + own))
        finding_say(finding, "Unconfirmed: the control without a BLAS did not run.");
    else
        finding_say(finding, "%s without a BLAS: %s faults on shared pages, %s on their own.",
                    confirmed ? "Confirmed" : "NOT confirmed", text_number(shared).text,
                    text_number(own).text);
}

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    const struct reading *alone = evidence_one_thread(evidence);
    if (!alone->ran || alone == given || given->prefault ||
        evidence_fault_cost(evidence) == FAULTS_ABSENT)
        return false;
    /* Fewer huge pages, or the faults of thread stacks and NUMA balancing, would also add some. */
    if (!(fabs(given->huge_share - alone->huge_share) <= 0.1))
        return false;
    const double background = evidence_background(evidence);
    const double from_page_size =
        fmax(0, reading_first_touches(given) - reading_first_touches(alone));
    const double many = given->faults;
    const double one = alone->faults;
    const double excess =
        many - one - background - from_page_size * (given->shape.beta == 0 ? 1 : 2);
    if (!(excess >= fmax(0.5, EXCESS_LEAST * one)))
        return false;
    finding_count(finding, "faults", many);
    finding_count(finding, "one_thread_faults", one);
    finding_count(finding, "threads", given->threads);
    finding_say(
        finding,
        "Threads fault the same page at once: %s faults a call with %.0f threads, %s with one.",
        text_number(many).text, given->threads, text_number(one).text);
    add_control(evidence, finding);
    if (finding_holds(&finding_read_then_write, evidence))
        finding_say(finding, "Its cost cannot be told apart from that of read-then-write.");
    else if (!finding_cost(finding, evidence, given, evidence_prefaulted(evidence),
                           "the time that a prefault saves"))
        finding_say(finding, "Avoiding the race is not shown to save time.");
    return true;
}

const struct finding_rule finding_page_race = {.code = "page-race", .detect = detect};
