#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>

/* The senders' waiting, shared among the threads. What the interrupted ones lose is not in it. */
static void estimate_shootdowns(const struct evidence *evidence, json_t *finding)
{
    const json_t *crowd = evidence_row(evidence, "shootdown");
    const struct interval each =
        plan_difference(evidence->plan, plan_find_role(evidence->plan, "shootdown"),
                        plan_find_role(evidence->plan, "no-shootdown"), "us");
    const double shootdowns =
        record_real(evidence->given, "tlb_ipis") / record_real(crowd, "tlb_ipis");
    const double ms = shootdowns * each.middle / 1e3 / (record_real(crowd, "busy") + 1);
    const bool known = each.middle > 0 && record_real(crowd, "tlb_ipis") > 0.5 && isfinite(ms);
    finding_count(finding, "shootdown_us", known ? each.middle : (double)NAN);
    finding_count(finding, "estimated_shootdown_ms", known ? ms : (double)NAN);
    if (known)
        finding_say(finding,
                    "Estimate: at %s us each, waiting for shootdowns is about %s ms a call.",
                    text_number(each.middle).text, text_number(ms).text);
}

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const json_t *given = evidence->given;
    /* One thread, so that a race cannot pass for the second fault. */
    const json_t *alone = evidence_one_thread(evidence);
    const json_t *written = evidence_row(evidence, "touch");
    const double twice = record_real(alone, "faults");
    const double once = record_real(written, "faults") -
                        fmax(0, record_real(evidence_row(evidence, "resident"), "faults"));
    if (record_real(given, "beta") == 0 || evidence_fault_cost(evidence) == FAULTS_ABSENT ||
        !(twice >= 1.5 * once))
        return false;
    const double interrupts = record_real(given, "tlb_ipis");
    finding_count(finding, "faults", record_real(given, "faults"));
    finding_count(finding, "one_thread_faults", twice);
    finding_count(finding, "written_first_faults", record_real(written, "faults"));
    finding_count(finding, "tlb_ipis", interrupts);
    finding_say(finding,
                "With beta %g, C is read before it is written, and pages fault twice: %s faults on "
                "one thread, %s if written first.",
                record_real(given, "beta"), text_number(twice).text,
                text_number(record_real(written, "faults")).text);
    if (isnan(interrupts))
        finding_say(finding, "TLB shootdowns cannot be counted here.");
    else
        finding_say(finding, "%s TLB interrupts a call.", text_number(interrupts).text);
    finding_cost(finding, evidence, given, evidence_prefaulted(evidence));
    estimate_shootdowns(evidence, finding);
    return true;
}

const struct finding_rule finding_read_then_write = {"read-then-write", false, detect};
