/* report: saved results in any format. */
#include "base/heap.h"
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"

#include <stdlib.h>

/* One file, or the traces of several ranks. */
static struct plan *read_files(const json_t *files, struct error *error)
{
    const size_t count = json_array_size(files);
    if (count == 1)
        return saved_read(array_text(files, 0), experiments, error);
    struct plan **plans = heap_array(count, sizeof(struct plan *));
    json_t *seen = json_object();
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++) {
        plans[i] = saved_read(array_text(files, i), experiments, error);
        valid = plans[i] &&
                ((command_of(plans[i]) && command_of(plans[i])->merge &&
                  command_of(plans[i]) == command_of(plans[0])) ||
                 MISUSE(error, "report merges only traces; compare sets other runs side by side"));
        valid = valid &&
                (!plan_was_seen(plans[i], seen) ||
                 MISUSE(error, "%s holds the same run as an earlier file", array_text(files, i)));
    }
    json_decref(seen);
    struct plan *whole = valid ? command_of(plans[0])->merge(plans, count) : NULL;
    for (size_t i = 0; i < count; i++)
        plan_free(plans[i]);
    free(plans);
    return whole;
}

static bool save_again(struct plan *plan, struct saved *saved, struct error *error)
{
    struct error later;
    const bool kept = !saved || saved_append_all(saved, plan, error);
    return saved_close(saved, kept ? error : &later) && kept;
}

static int report(const struct invocation *call)
{
    struct error error;
    if (record_has(call->options, "save") && json_array_size(call->files) < 2) {
        error_set(&error, STATUS_USAGE,
                  "--save keeps the sum of several traces, and one file is given");
        return command_fail(&error);
    }
    struct plan *plan = read_files(call->files, &error);
    struct destination to;
    struct saved *saved = NULL;
    if (!plan || !measure_open(call, plan, stdout, &to, &saved, &error)) {
        plan_free(plan);
        return command_fail(&error);
    }
    const int saving = save_again(plan, saved, &error) ? STATUS_OK : command_fail(&error);
    plan->settings.quiet = false;
    if (record_has(call->options, "margin"))
        plan->settings.margin = record_real(call->options, "margin");
    if (record_has(call->options, "language"))
        plan->settings.language = record_text(call->options, "language");
    const int delivery = measure_deliver(&to, plan);
    plan_free(plan);
    return saving ? saving : delivery;
}

static const struct option_spec *const options[] = {
    &option_margin,    &option_language, &option_table, &option_save,
    &option_overwrite, OUTPUT_OPTIONS,   NULL};

const struct command command_report = {
    .name = "report",
    .summary = "Show saved results in any format, and merge the traces of several ranks.",
    .options = options,
    .operands = FILE_OPERANDS,
    .main = report,
};
