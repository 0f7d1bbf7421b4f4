#include "diagnose/finding.h"

#include "base/text.h"

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const enum fault_cost cost = evidence_fault_cost(evidence);
    const struct reading *given = evidence->of[ROLE_GIVEN];
    finding_count(finding, "faults", given->faults);
    finding_count(finding, "pages", given->pages);
    if (cost == FAULTS_ABSENT) {
        finding_say(finding,
                    "A call takes %s faults for %.0f pages: the output is resident already.",
                    text_number(given->faults).text, given->pages);
        if (!given->resident)
            finding_say(finding, "The allocator recycles a block of this size; a program that "
                                 "keeps its results would still fault, as with --alloc mmap.");
    } else {
        const double timed = evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT).high - 1;
        const double bound = evidence_fault_bound(evidence);
        const bool by_counts = bound <= evidence->margin;
        const double most = 100 * (by_counts ? bound : timed);
        finding_count(finding, "slowdown_at_most_percent", most);
        finding_say(finding, "A call takes %s faults, and %sthey slow it by at most %.1f%%.",
                    text_number(given->faults).text,
                    by_counts ? "at the price of a fault on this machine " : "", fmax(0, most));
    }
    finding_say(finding,
                "Next: gemmfault trace on the real program, or a sweep over -t and --blas.");
    return cost == FAULTS_ABSENT || cost == FAULTS_CHEAP;
}

const struct finding_rule finding_not_faults = {
    .code = "not-faults", .leads = true, .detect = detect};
