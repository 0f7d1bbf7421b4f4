#include "diagnose/finding.h"

#include "base/record.h"
#include "experiment/gemm/gemm.h"

static bool detect(const struct evidence *evidence, json_t *finding)
{
    const char *reason = gemm_huge_shortfall(evidence->given, evidence->machine);
    if (!reason)
        return false;
    const double share = record_real(evidence->given, "huge_share");
    finding_count(finding, "huge_share", share);
    finding_say(finding, "Huge pages were asked for and cover %.0f%% of C: %s.", 100 * share,
                reason);
    const json_t *obtained = evidence_prefaulted(evidence);
    if (record_real(obtained, "huge_share") > share + 0.5)
        finding_count(finding, "prefaulted_huge_share", record_real(obtained, "huge_share"));
    return true;
}

const struct finding_rule finding_no_huge_pages = {"no-huge-pages", false, detect};
