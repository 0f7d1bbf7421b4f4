#include "diagnose/finding.h"

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    const char *reason = evidence->of[ROLE_GIVEN]->huge_shortfall;
    if (!reason)
        return false;
    const double share = evidence->of[ROLE_GIVEN]->huge_share;
    finding_count(finding, "huge_share", share);
    finding_say(finding, "Huge pages were asked for and cover %.0f%% of C: %s.", 100 * share,
                reason);
    const struct reading *obtained = evidence_prefaulted(evidence);
    if (obtained->huge_share > share + 0.5)
        finding_count(finding, "prefaulted_huge_share", obtained->huge_share);
    return true;
}

const struct finding_rule finding_no_huge_pages = {.code = "no-huge-pages", .detect = detect};
