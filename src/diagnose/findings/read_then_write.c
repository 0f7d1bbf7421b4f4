#include "diagnose/finding.h"

#include "base/text.h"

#include <math.h>

/* The senders' waiting, shared among the threads. What the interrupted ones lose is not in it. */
static void estimate_shootdowns(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *crowd = evidence->of[ROLE_SHOOTDOWN];
    const struct interval each =
        plan_difference(evidence->plan, crowd->index, evidence->of[ROLE_NO_SHOOTDOWN]->index, "us");
    const double shootdowns = evidence->of[ROLE_GIVEN]->tlb_ipis / crowd->tlb_ipis;
    const double ms = shootdowns * each.middle / 1e3 / (crowd->busy + 1);
    const bool known = each.middle > 0 && crowd->tlb_ipis > 0.5 && isfinite(ms);
    finding_count(finding, "shootdown_us", known ? each.middle : (double)NAN);
    finding_count(finding, "estimated_shootdown_ms", known ? ms : (double)NAN);
    if (known)
        finding_say(finding,
                    "Estimate: at %s us each, waiting for shootdowns is about %s ms a call.",
                    text_number(each.middle).text, text_number(ms).text);
}

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    /* One thread, so that a race cannot pass for the second fault. */
    const struct reading *alone = evidence_one_thread(evidence);
    const struct reading *written = evidence->of[ROLE_TOUCH];
    const double twice = alone->faults;
    const double once = written->faults - evidence_background(evidence);
    if (given->shape.beta == 0 || evidence_fault_cost(evidence) == FAULTS_ABSENT ||
        !(twice >= 1.5 * once))
        return false;
    const double interrupts = given->tlb_ipis;
    finding_count(finding, "faults", given->faults);
    finding_count(finding, "one_thread_faults", twice);
    finding_count(finding, "written_first_faults", written->faults);
    finding_count(finding, "tlb_ipis", interrupts);
    finding_say(finding,
                "With beta %g, C is read before it is written, and pages fault twice: %s faults on "
                "one thread, %s if written first.",
                given->shape.beta, text_number(twice).text, text_number(written->faults).text);
    if (isnan(interrupts))
        finding_say(finding, "TLB shootdowns cannot be counted here.");
    else
        finding_say(finding, "%s TLB interrupts a call.", text_number(interrupts).text);
    finding_cost(finding, evidence, given, evidence_prefaulted(evidence),
                 "the time that a prefault saves");
    estimate_shootdowns(evidence, finding);
    return true;
}

const struct finding_rule finding_read_then_write = {.code = "read-then-write", .detect = detect};
