#include "diagnose/finding.h"

#include "base/text.h"

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    if (evidence_fault_cost(evidence) != FAULTS_COSTLY)
        return false;
    /* What another mechanism is charged with is left out: the rest is that of a prefaulted call. */
    const struct reading *prefaulted = evidence_prefaulted(evidence);
    const struct reading *resident = evidence->of[ROLE_RESIDENT];
    const bool shared = evidence_cost(evidence, evidence->of[ROLE_GIVEN], prefaulted).low > 0 &&
                        (finding_holds(&finding_page_race, evidence) ||
                         finding_holds(&finding_read_then_write, evidence));
    const struct reading *once = shared ? prefaulted : evidence->of[ROLE_GIVEN];
    finding_cost(finding, evidence, once, resident,
                 shared ? "the time that is still lost after a prefault"
                        : "the time that resident memory saves");
    finding_count(finding, "faults", once->faults);
    finding_count(finding, "pages", once->pages);
    finding_count(finding, "resident_faults", resident->faults);
    finding_say(finding,
                "The kernel finds and clears each page of C at its first use: %s faults a call, "
                "against %s when resident.",
                text_number(once->faults).text, text_number(resident->faults).text);
    return true;
}

const struct finding_rule finding_first_touch = {.code = "first-touch", .detect = detect};
