#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

static bool detect(const struct evidence *evidence, json_t *finding)
{
    if (evidence_fault_cost(evidence) != FAULTS_COSTLY)
        return false;
    /* What another mechanism is charged with is left out: the rest is that of a prefaulted call. */
    const json_t *prefaulted = evidence_prefaulted(evidence);
    const json_t *resident = evidence_row(evidence, "resident");
    const bool shared = evidence_cost(evidence, evidence->given, prefaulted).low > 0 &&
                        (finding_holds(&finding_page_race, evidence) ||
                         finding_holds(&finding_read_then_write, evidence));
    const json_t *once = shared ? prefaulted : evidence->given;
    finding_cost(finding, evidence, once, resident);
    finding_count(finding, "faults", record_real(once, "faults"));
    finding_count(finding, "pages", record_real(once, "pages"));
    finding_count(finding, "resident_faults", record_real(resident, "faults"));
    finding_say(finding,
                "The kernel finds and clears each page of C at its first use: %s faults a call, "
                "against %s when resident.",
                text_number(record_real(once, "faults")).text,
                text_number(record_real(resident, "faults")).text);
    return true;
}

const struct finding_rule finding_first_touch = {"first-touch", false, detect};
