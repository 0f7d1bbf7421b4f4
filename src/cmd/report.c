/* report: saved results in any format. */
#include "base/heap.h"
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "cmd/profiles.h"
#include "engine/factor.h"
#include "engine/joined.h"

#include <stdlib.h>

/* Adds a trace to the profile. Any other file is a plan, and needs all the others to be like it. */
static bool read_file(const char *path, struct plan **plan, const struct plan *first,
                      struct profile **profile, json_t *seen, struct error *error)
{
    if (!saved_file_read(path, plan, profile, error))
        return false;
    const struct command *maker = *plan ? command_of(*plan) : NULL;
    if (maker && maker->takes_lists)
        (*plan)->was_cut_short = schedule_was_cut_short(*plan);
    if ((*profile && (first || *plan)) ||
        (first && !(maker && maker->takes_lists && maker == command_of(first) &&
                    first->experiment == (*plan)->experiment)))
        return MISUSE(error, "report merges only traces, or tables of one command such as sweep; "
                             "compare sets other runs side by side");
    return !*plan || !plan_was_seen(*plan, seen) ||
           MISUSE(error, "%s holds the same run as an earlier file", path);
}

/* One file, the traces of several ranks, or several tables. */
static bool read_files(const json_t *files, struct plan **whole, struct profile **profile,
                       struct error *error)
{
    const size_t count = json_array_size(files);
    struct plan **plans = heap_array(count, sizeof(struct plan *));
    json_t *seen = json_object();
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++)
        valid =
            read_file(array_text(files, i), &plans[i], i ? plans[0] : NULL, profile, seen, error);
    json_decref(seen);
    if (valid && !*profile)
        valid = (*whole = count == 1 ? plans[0] : plans_join(plans, count, error));
    for (size_t i = 0; i < count; i++)
        if (plans[i] != *whole)
            plan_free(plans[i]);
    free(plans);
    return valid;
}

/* `header` is that of the plan, or of a trace. */
static bool refuse_others(const json_t *given, const struct option_spec *const *options,
                          const char *owner, const json_t *header, struct error *error)
{
    for (; *options; options++)
        if (record_has(given, (*options)->name))
            return MISUSE(error, "--%s is for %s, and this is from %s", (*options)->name, owner,
                          record_text(header, "command"));
    return true;
}

#define TABLE "a table such as sweep saves"
static const struct option_spec *const of_tables[] = {VIEW_OPTIONS, NULL};

static bool put_questions(const json_t *given, struct plan *plan, struct error *error)
{
    static const struct option_spec *const of_traces[] = {&option_from, &option_to, &option_source,
                                                          &option_region, NULL};
    const bool is_table = command_of(plan) && command_of(plan)->takes_lists;
    if (!refuse_others(given, of_traces, "a trace", plan->header, error) ||
        (!is_table && !refuse_others(given, of_tables, TABLE, plan->header, error)))
        return false;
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

static int report_trace(const struct invocation *call, struct profile *profile)
{
    struct error error;
    struct destination to;
    struct profile_file *file;
    if (!refuse_others(call->options, of_tables, TABLE, profile->header, &error) ||
        !refuse_others(call->options, (const struct option_spec *[]){&option_for, NULL},
                       "a diagnosis", profile->header, &error) ||
        !profiles_have_period(call, profile, &error) ||
        !profiles_open(call, stdout, &to, &file, &error))
        return command_fail(&error);
    if (record_is(call->options, "source", "no"))
        profile_drop_source(profile);
    const int saving = profile_file_close(file, profile, &error) ? STATUS_OK : command_fail(&error);
    if (record_has(call->options, "margin"))
        record_set_real(record_get(profile->header, "settings"), "margin",
                        record_real(call->options, "margin"));
    const int delivery = profiles_deliver(call, &to, profile);
    return saving ? saving : delivery;
}

static int report_plan(const struct invocation *call, struct plan *plan)
{
    struct error error;
    struct destination to;
    if (!put_questions(call->options, plan, &error) ||
        !measure_open(call, plan, stdout, &to, &(struct saved *){NULL}, &error))
        return command_fail(&error);
    plan->settings.quiet = false;
    if (record_has(call->options, "margin"))
        plan->settings.margin = record_real(call->options, "margin");
    if (record_has(call->options, "language"))
        plan->settings.language = record_text(call->options, "language");
    return measure_deliver(&to, plan);
}

static int report(const struct invocation *call)
{
    struct error error;
    if (record_has(call->options, "save") && json_array_size(call->files) < 2) {
        error_set(&error, STATUS_USAGE,
                  "--save keeps the sum of several traces, and one file is given");
        return command_fail(&error);
    }
    struct plan *plan = NULL;
    struct profile *profile = NULL;
    const bool valid = read_files(call->files, &plan, &profile, &error);
    const int status = valid && plan      ? report_plan(call, plan)
                       : valid && profile ? report_trace(call, profile)
                                          : command_fail(&error);
    plan_free(plan);
    profile_free(profile);
    return status;
}

static const struct option_spec *const options[] = {&option_margin,
                                                    &option_language,
                                                    &option_for,
                                                    &option_table,
                                                    &option_from,
                                                    &option_to,
                                                    &option_source,
                                                    &option_region,
                                                    &option_save,
                                                    &option_overwrite,
                                                    VIEW_OPTIONS,
                                                    OUTPUT_OPTIONS,
                                                    NULL};

const struct command command_report = {
    .name = "report",
    .summary = "Show saved results in any format, and merge several traces or tables.",
    .options = options,
    .operands = FILE_OPERANDS,
    .main = report,
};
