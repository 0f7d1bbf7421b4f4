/* report: saved results in any format. */
#include "base/heap.h"
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "engine/factor.h"
#include "engine/joined.h"

#include <stdlib.h>

static struct plan *read_file(const char *path, struct error *error)
{
    struct plan *plan = saved_read(path, experiments, error);
    if (plan && command_of(plan) && command_of(plan)->takes_lists)
        plan->was_cut_short = schedule_was_cut_short(plan);
    return plan;
}

static bool go_together(const struct plan *first, const struct plan *other, struct error *error)
{
    const struct command *maker = command_of(first);
    return (maker && maker == command_of(other) && first->experiment == other->experiment &&
            (maker->merge || maker->takes_lists)) ||
           MISUSE(error, "report merges only traces, or tables of one command such as sweep; "
                         "compare sets other runs side by side");
}

/* One file, the traces of several ranks, or several tables. */
static struct plan *read_files(const json_t *files, struct error *error)
{
    const size_t count = json_array_size(files);
    if (count == 1)
        return read_file(array_text(files, 0), error);
    struct plan **plans = heap_array(count, sizeof(struct plan *));
    json_t *seen = json_object();
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++) {
        plans[i] = read_file(array_text(files, i), error);
        valid = plans[i] && go_together(plans[0], plans[i], error) &&
                (!plan_was_seen(plans[i], seen) ||
                 MISUSE(error, "%s holds the same run as an earlier file", array_text(files, i)));
    }
    json_decref(seen);
    struct plan *whole = !valid                        ? NULL
                         : command_of(plans[0])->merge ? command_of(plans[0])->merge(plans, count)
                                                       : plans_join(plans, count, error);
    for (size_t i = 0; i < count; i++)
        plan_free(plans[i]);
    free(plans);
    return whole;
}

static bool put_questions(const json_t *given, struct plan *plan, struct error *error)
{
    static const struct option_spec *const questions[] = {VIEW_OPTIONS};
    const bool is_table = command_of(plan) && command_of(plan)->takes_lists;
    for (size_t i = 0; !is_table && i < LENGTH(questions); i++)
        if (record_has(given, questions[i]->name))
            return MISUSE(error, "--%s is for a table such as sweep saves, and this is from %s",
                          questions[i]->name, record_text(plan->header, "command"));
    const char *saved_for =
        plan->settings.advice_for ? plan->settings.advice_for : option_for.fallback;
    if (record_has(given, "for") && !record_is(given, "for", saved_for))
        return MISUSE(error, "--for %s needs cases that this file lacks; give it to diagnose",
                      record_text(given, "for"));
    if (is_table && record_has(given, "save"))
        return MISUSE(error, "--save keeps the sum of several traces, and these are tables");
    return !record_has(given, "baseline") ||
           factors_set_baseline(plan, record_text(given, "baseline"), error);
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
    if (!plan || !put_questions(call->options, plan, &error) ||
        !measure_open(call, plan, stdout, &to, &saved, &error)) {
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
    &option_margin,    &option_language, &option_for,    &option_table, &option_save,
    &option_overwrite, VIEW_OPTIONS,     OUTPUT_OPTIONS, NULL};

const struct command command_report = {
    .name = "report",
    .summary = "Show saved results in any format, and merge several traces or tables.",
    .options = options,
    .operands = FILE_OPERANDS,
    .main = report,
};
