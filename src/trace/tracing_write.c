/* A trace's conclusion as scripts read it. See docs/format.md. */
#include "trace/tracing.h"

#include "base/record.h"
#include "engine/warning.h"

static json_t *summary_record(const struct tracing *tracing)
{
    json_t *summary = json_object();
    record_set_count(summary, "runs", tracing->runs);
    record_set_real(summary, "calls", tracing->calls);
    record_set_real(summary, "fresh_calls", tracing->fresh_calls);
    record_set_real(summary, "call_seconds", tracing->call_seconds);
    record_set_real(summary, "call_faults", tracing->call_faults);
    record_set_real(summary, "run_seconds", tracing->run_seconds);
    record_set_real(summary, "system_seconds", tracing->system_seconds);
    record_set_real(summary, "run_faults", tracing->run_faults);
    record_set_real(summary, "call_share", tracing->call_seconds / tracing->run_seconds);
    record_set_real(summary, "outside_faults", tracing->outside_faults);
    json_object_set(summary, "diagnose", tracing->diagnose ? tracing->diagnose : json_null());
    return summary;
}

void tracing_write(const struct tracing *tracing, json_t *result)
{
    static const char *const silences[] = {
        [SILENT_UNOBSERVED] = "NO CALL WAS SEEN, perhaps for that reason",
        [SILENT_NOT_LOADED] =
            "NO CALL WAS SEEN: the program did not load the preloaded library. It is probably "
            "linked statically, set-user-ID, or built for another libc",
        [SILENT_OTHERWISE] = "NO CALL WAS SEEN. If the program does multiply matrices, its BLAS is "
                             "probably static, or a launcher cleared the environment",
    };
    record_give(result, "summary", summary_record(tracing));
    if (tracing->unobserved)
        warn(result, WARNING_UNOBSERVED, NULL, "%s", tracing->unobserved);
    if (tracing->silence != CALLS_SEEN)
        warn(result, WARNING_NO_CALLS, NULL, "%s", silences[tracing->silence]);
}
