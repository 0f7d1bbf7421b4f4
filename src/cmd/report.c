/* report: saved results in any format. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"

static int report(const struct invocation *call)
{
    struct error error;
    struct destination to;
    if (json_array_size(call->files) > 1) {
        command_note("report reads one file; compare sets runs side by side");
        return STATUS_USAGE;
    }
    struct plan *plan = saved_read(array_text(call->files, 0), &error);
    const bool ready = plan && destination_open(&to, call, measure_columns(plan), stdout, &error);
    if (ready) {
        json_object_del(plan->settings, "quiet");
        json_object_update_existing(plan->settings, call->options);
    }
    const int status = ready ? measure_deliver(&to, plan) : command_fail(&error);
    plan_free(plan);
    return status;
}

static const struct option_spec *const options[] = {&option_margin, OUTPUT_OPTIONS, NULL};

const struct command command_report = {
    .name = "report",
    .summary = "Show saved results, in any format.",
    .options = options,
    .operands = FILE_OPERANDS,
    .main = report,
};
