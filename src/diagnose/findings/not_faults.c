#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const enum fault_cost cost = evidence_fault_cost(evidence);
    const json_t *given = evidence->given;
    finding_count(finding, "faults", record_real(given, "faults"));
    finding_count(finding, "pages", record_real(given, "pages"));
    if (cost == FAULTS_ABSENT) {
        finding_say(finding,
                    "A call takes %s faults for %.0f pages: the output is resident already.",
                    text_number(record_real(given, "faults")).text, record_real(given, "pages"));
        if (record_is(given, "start", "fresh") && !record_is(given, "alloc", "reuse"))
            finding_say(finding, "The allocator recycles a block of this size; a program that "
                                 "keeps its results would still fault, as with --alloc mmap.");
    } else {
        const double most =
            100 * (evidence_speedup(evidence, evidence_row(evidence, "resident")).high - 1);
        finding_count(finding, "slowdown_at_most_percent", most);
        finding_say(finding, "A call takes %s faults, and they slow it by at most %.1f%%.",
                    text_number(record_real(given, "faults")).text, most > 0 ? most : 0);
    }
    finding_say(finding,
                "Next: gemmfault trace on the real program, or a sweep over -t and --blas.");
    return cost == FAULTS_ABSENT || cost == FAULTS_CHEAP;
}

const struct finding_rule finding_not_faults = {"not-faults", true, detect};
