/* compare, for two traces. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/profiles.h"
#include "engine/saved.h"
#include "program/trace/growth.h"

static int apply_gate(const json_t *options, const struct growth *growth)
{
    if (!record_has(options, "fail-faulted"))
        return STATUS_OK;
    const double percent = record_real(options, "fail-faulted");
    const double floor =
        record_has(options, "floor") ? record_real(options, "floor") : FLOOR_MIB_DEFAULT * 0x1p20;
    if (growth->doubt) {
        command_note("--fail-faulted cannot judge, because %s", growth->doubt);
        return STATUS_FAILED;
    }
    if (!growth_exceeds(growth, percent, floor))
        return STATUS_OK;
    command_note("the memory that faulted grew by more than %g%%, and by more than %s", percent,
                 text_size(floor).text);
    return STATUS_LIMIT;
}

int traces_compare(const struct invocation *call, struct profile *before, struct profile *after)
{
    struct destination to;
    struct error error;
    if (!destination_open(&to, call, call->command, growth_columns(), stdout, &error))
        return command_fail(&error);
    to.table = "sites";
    json_t *result =
        json_pack("{si ss}", "format_version", FORMAT_VERSION, "experiment", PROFILE_NAME);
    json_object_update_new(result, measure_new_header(call));
    /* The machine that compares them has no bearing on it. */
    json_object_set(result, "machine", record_get(after->header, "machine"));
    struct tracing tracings[] = {tracing_of(before, WHOLE_RUN), tracing_of(after, WHOLE_RUN)};
    struct growth growth = growth_of(&tracings[0], &tracings[1]);
    struct page page = destination_page(&to, NULL, result);
    growth_write(&growth, result);
    view_growth(&growth, &page);
    const int delivery = destination_deliver(&to, &page);
    const int status = delivery ? delivery : apply_gate(call->options, &growth);
    growth_free(&growth);
    tracing_free(&tracings[0]);
    tracing_free(&tracings[1]);
    return status;
}
