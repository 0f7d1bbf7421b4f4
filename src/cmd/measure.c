#include "cmd/measure.h"

#include "base/bare/clock.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "cmd/destination.h"
#include "cmd/options.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "output/views/views.h"
#include "sys/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

json_t *measure_new_header(const struct invocation *call)
{
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    json_t *words = value_of_words(call->words);
    json_array_set_new(words, 0, json_string("gemmfault"));
    return json_pack("{ss ss so ss so}", "tool_version", PACKAGE_VERSION, "command",
                     call->command->name, "invocation", words, "date", date, "machine",
                     machine_read());
}

/* Scripts find every setting of a command in its results, as null if it has no value. */
json_t *measure_settings(const struct invocation *call)
{
    json_t *record = json_pack("{si sn sb sn}", "margin", MARGIN_DEFAULT, "time_limit",
                               "sequential", false, "baseline");
    for (const struct option_spec *const *option = call->command->options; *option; option++) {
        json_t *given = json_object_get(call->options, (*option)->name);
        if ((*option)->setting)
            json_object_set_new(record, (*option)->setting,
                                given ? json_incref(given) : option_default(*option));
    }
    return record;
}

struct plan *measure_new_plan(const struct invocation *call, const struct experiment *experiment,
                              struct effort effort)
{
    struct plan *plan = plan_new(experiment, measure_new_header(call), measure_settings(call));
    if (option_find(call->command->options, "resume"))
        record_give(plan->header, "conditions", conditions_read(experiment));
    struct settings *settings = &plan->settings;
    uint64_t seed = (uint64_t)clock_ns();
    if (!record_has(call->options, "seed"))
        settings->seed = random_next(&seed) >> 33;
    /* A number of trials is exact, unless a time limit invites further ones. */
    if (record_has(call->options, "time-limit"))
        settings->time_limit = record_real(call->options, "time-limit");
    else if (!settings->rounds && effort.time_limit > 0)
        settings->time_limit = effort.time_limit;
    if (!settings->rounds)
        settings->rounds = effort.rounds;
    settings->sequential = settings->time_limit > 0 && effort.time_limit > 0;
    return plan;
}

bool measure_add_cases(const struct invocation *call, struct plan *plan, struct presets presets,
                       struct error *error)
{
    json_t *lists = presets.lists ? presets.lists : json_object();
    const char *name;
    json_t *values;
    json_object_foreach (call->lists, name, values) {
        json_object_del(lists, name);
        json_object_set(lists, name, values);
    }
    json_t *overruled = json_array();
    const bool added = product_add_cases(plan, lists, record_text(call->options, "baseline"),
                                         presets.fill, overruled, error);
    json_object_foreach (call->lists, name, values)
        if (array_holds(overruled, name))
            command_note("%s%s is not as given in a case whose other options leave no choice",
                         option_dashes(option_find(plan->experiment->axes, name)), name);
    json_decref(overruled);
    json_decref(lists);
    return added;
}

json_t *measure_columns(const struct plan *plan)
{
    json_t *columns = experiment_columns(plan->experiment);
    if (command_of(plan) && command_of(plan)->has_roles)
        json_array_append_new(columns, json_string("role"));
    if (record_has(plan->header, "invocations"))
        json_array_append_new(columns, json_string(FILE_COLUMN));
    return columns;
}

void measure_present(const struct plan *plan, struct page *page)
{
    const struct command *command = command_of(plan);
    (command && command->present ? command->present : view_table)(plan, page);
}

int measure_deliver(struct destination *to, struct plan *plan)
{
    if (to->is_private)
        privacy_strip_plan(plan);
    struct page page =
        destination_page(to, plan->experiment, table_build(plan, to->format->wants_samples));
    if (page.request.pivot) {
        json_t *table = view_pivot_table(plan->experiment, &page, false);
        record_give(page.result, "pivot", json_incref(record_get(table, "rows")));
        page.table = "pivot";
        json_decref(page.columns);
        page.columns = json_incref(record_get(table, "columns"));
        json_decref(table);
    }
    measure_present(plan, &page);
    if (interrupt_received())
        warn(page.result, WARNING_INCOMPLETE, NULL, INTERRUPTED_MESSAGE);
    return destination_deliver(to, &page);
}

static void show_progress(size_t round, size_t done, size_t total, double seconds_left)
{
    fprintf(stderr, "\rround %zu, trial %zu of %zu", round + 1, done + 1, total);
    if (isfinite(seconds_left))
        fprintf(stderr, ", about %.0f s left", ceil(seconds_left));
    fputs("\033[K", stderr);
}

static void announce(const char *text)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    command_note("%s", text);
}

static int outcome(const struct plan *plan)
{
    bool any_ran = false;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->cases[i].optional)
            continue;
        if (plan->cases[i].status == STATUS_FAILED || plan->cases[i].setback)
            return STATUS_FAILED;
        any_ran |= plan->cases[i].status == STATUS_OK;
    }
    return any_ran ? STATUS_OK : STATUS_UNSUPPORTED;
}

static bool open_saved(const struct invocation *call, struct plan *plan, struct saved **saved,
                       struct error *error)
{
    if (*saved || !record_has(call->options, "save"))
        return true;
    char *path = saved_name(record_text(call->options, "save"));
    *saved = saved_create(path, plan, record_flag(call->options, "overwrite"), error);
    free(path);
    return *saved != NULL;
}

static void suppose_result(json_t *row, const struct experiment *experiment, const char *key)
{
    record_set_real(row, key ? key : experiment->metrics[0].name, 1);
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if ((*axis)->resolved_as && !record_has(row, (*axis)->resolved_as))
            record_set_real(row, (*axis)->resolved_as, fmax(1, record_real(row, (*axis)->name)));
}

/* Only a plot has limits. Where all the cases are known, it is tried with a value for each. */
static bool can_be_shown(const struct destination *to, const struct plan *plan, struct error *error)
{
    if (to->format != &format_svg || !command_of(plan) || !command_of(plan)->takes_lists)
        return true;
    struct page page = destination_page(to, plan->experiment, table_build(plan, false));
    const json_t *rows = record_get(page.result, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        suppose_result(json_array_get(rows, i), plan->experiment, page.request.y);
    view_plot(plan->experiment, &page, text_copy(""));
    return destination_can_show(to, &page, error);
}

bool measure_open(const struct invocation *call, struct plan *plan, FILE *standard,
                  struct destination *to, struct saved **saved, struct error *error)
{
    if (!destination_open(to, call, command_of(plan), measure_columns(plan), standard, error))
        return false;
    if (can_be_shown(to, plan, error) && open_saved(call, plan, saved, error))
        return true;
    destination_abandon(to);
    return false;
}

static bool run_trials(struct plan *plan, struct saved *saved, conductor *conduct,
                       struct error *error)
{
    const bool terminal = isatty(STDERR_FILENO);
    const struct schedule schedule = {
        .rounds = plan->settings.rounds,
        .most_rounds = plan->settings.sequential ? TRIALS_MOST : 0,
        .time_limit = plan->settings.time_limit,
        .stops_at_failure = plan->cases[0].role != NULL,
        .forecasts = !conduct,
        .choose = command_of(plan)->choose,
        .progress = terminal ? show_progress : NULL,
        .announce = announce,
        .saved = saved,
    };
    interrupts_defer();
    const bool ran =
        conduct ? conduct(plan, schedule, error) : schedule_run(plan, &schedule, error);
    if (terminal)
        fputs("\r\033[K", stderr);
    struct error later;
    return saved_close(saved, ran ? error : &later) && ran;
}

static void give_caution(const struct plan *plan)
{
    char *caution = NULL;
    for (size_t i = 0; plan->experiment->caution && !caution && i < plan->count; i++)
        caution = plan->experiment->caution(plan->cases[i].axes);
    if (caution)
        command_note("caution: %s", caution);
    free(caution);
}

int measure(const struct invocation *call, struct plan *plan, struct saved *saved,
            conductor *conduct)
{
    struct error error;
    struct destination to;
    if (!measure_open(call, plan, stdout, &to, &saved, &error)) {
        saved_close(saved, &(struct error){0});
        plan_free(plan);
        return command_fail(&error);
    }
    to.is_measured = true;
    give_caution(plan);
    const int running = run_trials(plan, saved, conduct, &error) ? STATUS_OK : command_fail(&error);
    plan_settle(plan);
    /* With one case that did not run there is only the reason to tell, unless a script reads. */
    const bool lone_failure = !call->command->takes_lists && plan->cases[0].status != STATUS_OK;
    /* It comes last, and is copied since a private report shortens it. */
    char *reason = plan->cases[0].reason && (lone_failure || !plan->good_runs)
                       ? text_copy(plan->cases[0].reason)
                       : NULL;
    int delivery = STATUS_OK;
    if (lone_failure && to.format == &format_text)
        destination_abandon(&to);
    else
        delivery = measure_deliver(&to, plan);
    if (reason)
        command_note("%s", reason);
    free(reason);
    const int status = running ? running : delivery ? delivery : outcome(plan);
    plan_free(plan);
    if (interrupt_received())
        command_die_of(interrupt_received());
    return status;
}
