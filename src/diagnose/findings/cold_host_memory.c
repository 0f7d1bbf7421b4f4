#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>

/* Cold memory is several times slower to fault; a small difference has likelier causes. */
#define SLOWDOWN_LEAST 1.15

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const bool given_primed = record_is(evidence->given, "prime", "yes");
    const json_t *control = evidence_row(evidence, "priming");
    const json_t *cold = given_primed ? control : evidence->given;
    const json_t *warm = given_primed ? evidence->given : control;
    const struct interval speedup = evidence_speedup(evidence, control);
    const double at_least = given_primed ? 1 / speedup.high : speedup.low;
    const bool guest = record_flag(evidence->machine, "virtual") ||
                       record_flag(evidence->machine, "free_page_reporting");
    const double faults = record_real(cold, "faults");
    if (!guest || !(at_least > SLOWDOWN_LEAST) ||
        !(fabs(faults / record_real(warm, "faults") - 1) < 0.25))
        return false;
    finding_count(finding, "unprimed_faults", faults);
    finding_count(finding, "primed_faults", record_real(warm, "faults"));
    finding_say(finding,
                "This is a virtual machine, and as many faults take longer when their memory was "
                "not used just before (%s ms a call against %s): the host has to back it again.",
                text_number(record_real(cold, "ms")).text,
                text_number(record_real(warm, "ms")).text);
    finding_cost(finding, evidence, cold, warm);
    return true;
}

const struct finding_rule finding_cold_host_memory = {"cold-host-memory", false, detect};
