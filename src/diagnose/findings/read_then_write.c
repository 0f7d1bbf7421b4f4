#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>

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
    return true;
}

const struct finding_rule finding_read_then_write = {"read-then-write", false, detect};
