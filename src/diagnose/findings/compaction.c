#include "diagnose/finding.h"

#include "base/text.h"

static bool detect(const struct evidence *evidence, struct finding *finding)
{
    /* The counter is system-wide: another program's stalls would show with small pages too. */
    const struct reading *small = evidence->of[ROLE_SMALL_PAGES];
    const double stalls = evidence->of[ROLE_GIVEN]->compaction_stalls;
    const double elsewhere = small->compaction_stalls;
    if (!(stalls > 2 * elsewhere))
        return false;
    finding_count(finding, "compaction_stalls", stalls);
    finding_count(finding, "small_pages_stalls", elsewhere);
    finding_say(finding,
                "Faults wait while the kernel compacts memory for huge pages: %s stalls a call, %s "
                "with small pages (THP defrag is %s).",
                text_number(stalls).text, text_number(elsewhere).text, evidence->host.thp_defrag);
    finding_cost(finding, evidence, evidence->of[ROLE_GIVEN], small,
                 "the time that small pages save");
    return true;
}

const struct finding_rule finding_compaction = {.code = "compaction", .detect = detect};
