#include "diagnose/finding.h"

#include "base/record.h"
#include "base/text.h"

static bool detect(const struct evidence *evidence, json_t *finding)
{
    /* The counter is system-wide: another program's stalls would show with small pages too. */
    const json_t *small = evidence_row(evidence, "small-pages");
    const double stalls = record_real(evidence->given, "compaction_stalls");
    const double elsewhere = record_real(small, "compaction_stalls");
    if (!(stalls > 2 * elsewhere))
        return false;
    finding_count(finding, "compaction_stalls", stalls);
    finding_count(finding, "small_pages_stalls", elsewhere);
    finding_say(finding,
                "Faults wait while the kernel compacts memory for huge pages: %s stalls a call, %s "
                "with small pages (THP defrag is %s).",
                text_number(stalls).text, text_number(elsewhere).text,
                record_text(evidence->machine, "thp_defrag"));
    finding_cost(finding, evidence, evidence->given, small);
    return true;
}

const struct finding_rule finding_compaction = {"compaction", false, detect};
