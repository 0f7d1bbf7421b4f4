/* compare: saved runs side by side. */
#include "view/compare.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "compare/bisect.h"
#include "engine/table.h"
#include "engine/warning.h"
#include "experiment/experiments.h"

#include <stdlib.h>
#include <string.h>

enum { FILES_MOST = 10000 };

struct comparison {
    struct side *sides;
    size_t count;
    const struct experiment *experiment;
    json_t *across;
};

static bool admit(struct comparison *comparison, const struct plan *plan, const char *path,
                  json_t *seen, struct error *error)
{
    if (!plan->experiment->run)
        return MISUSE(
            error, "%s is a trace; report merges traces, and sweep --shapes measures their shapes",
            path);
    if (comparison->experiment && plan->experiment != comparison->experiment)
        return MISUSE(error, "%s is of the experiment %s, and the first file of %s", path,
                      plan->experiment->name, comparison->experiment->name);
    comparison->experiment = plan->experiment;
    /* One run that is given twice on a side would pass for a repetition. */
    return !plan_was_seen(plan, seen) ||
           MISUSE(error, "%s holds the same run as an earlier file of its side", path);
}

static bool read_sides(const struct invocation *call, struct comparison *comparison,
                       struct error *error)
{
    const size_t words = json_array_size(call->files);
    const bool bisecting = record_flag(call->options, "bisect");
    const bool grouped = record_flag(call->options, "vs") || bisecting;
    if (words > FILES_MOST)
        return MISUSE(error, "compare reads at most %d files", FILES_MOST);
    comparison->sides = heap_array(words + 1, sizeof *comparison->sides);
    comparison->count = 1;
    json_t *seen = json_object();
    bool valid = true;
    for (size_t i = 0; valid && i < words; i++) {
        const char *path = array_text(call->files, i);
        const bool divider = !json_is_string(json_array_get(call->files, i));
        if ((divider && !bisecting) || (i && !grouped)) {
            comparison->count++;
            json_object_clear(seen);
        }
        if (divider)
            continue;
        struct side *side = &comparison->sides[comparison->count - 1];
        struct plan *plan = saved_read(path, experiments, error);
        if (plan)
            side_add(side, plan);
        valid = plan && admit(comparison, plan, path, seen, error);
        side->name = side->name ? side->name : text_copy(path);
    }
    json_decref(seen);
    for (size_t s = 0; valid && s < comparison->count; s++)
        if (!comparison->sides[s].count)
            valid = MISUSE(error, "--vs needs files on both of its sides");
    return valid && (comparison->count > 1 || bisecting ||
                     MISUSE(error, "compare needs at least two files"));
}

static bool group_by_boot(struct comparison *comparison, struct error *error)
{
    struct side *all = comparison->sides;
    const json_t *first = plan_machine(all->plans[0]);
    if (!record_is(first, "architecture", "x86_64") ||
        !json_object_size(json_object_get(first, "mitigations")))
        return UNSUPPORTED(error, "--bisect knows the kernel parameters of x86-64 only, and needs "
                                  "runs that recorded their mitigations");
    for (size_t i = 1; i < all->count; i++) {
        const json_t *machine = plan_machine(all->plans[i]);
        if (!record_is(machine, "cpu", record_text(first, "cpu")) ||
            !record_is(machine, "kernel", record_text(first, "kernel")))
            return MISUSE(error,
                          "--bisect needs runs of one CPU and kernel; file %zu has %s and Linux %s",
                          i + 1, record_text(machine, "cpu"), record_text(machine, "kernel"));
    }
    comparison->sides = bisect_group(all->plans, all->count, &comparison->count);
    all->count = 0;
    side_free(all);
    free(all);
    return true;
}

static bool read_across(const struct invocation *call, struct comparison *comparison,
                        struct error *error)
{
    char *list = text_copy(record_text(call->options, "across"));
    bool valid = true;
    for (char *rest = *list ? list : NULL, *name; valid && (name = strsep(&rest, ","));) {
        const struct option_spec *axis =
            option_find(comparison->experiment->axes, text_lower(text_trim(name)));
        valid = (axis && !axis->sets) || MISUSE(error, "--across: '%s' is not an axis of %s", name,
                                                comparison->experiment->name);
        json_t *names = value_of_spaced(valid && axis->stands_for ? axis->stands_for : name);
        json_array_extend(comparison->across, names);
        json_decref(names);
    }
    free(list);
    return valid;
}

static json_t *build_result(const struct invocation *call, const struct comparison *comparison)
{
    struct plan *own = measure_new_plan(call, comparison->experiment, (struct effort){0});
    json_t *result = table_start(own);
    const double margin = plan_margin(own);
    plan_free(own);
    json_object_del(result, "settings");
    json_object_set(result, "machine",
                    json_object_get(comparison->sides[0].plans[0]->header, "machine"));
    json_t *sides = json_array();
    for (size_t s = 0; s < comparison->count; s++) {
        const struct side *side = &comparison->sides[s];
        json_array_append_new(sides, json_pack("{ss sI sO}", "source", side->name, "runs",
                                               (json_int_t)side->count, "machine",
                                               json_object_get(side->plans[0]->header, "machine")));
        for (size_t run = 0; run < side->count; run++)
            if (record_has(side->plans[run]->header, "cut_line"))
                warn(result, WARNING_CUT_LINE, NULL,
                     "the last line of a file of side %zu was cut, and is left out", s + 1);
    }
    json_object_set_new(result, "sides", sides);
    join_sides(comparison->sides, comparison->count, comparison->across, margin, result);
    join_differences(comparison->sides, comparison->count, result);
    const json_t *rows = json_object_get(result, "rows");
    size_t comparisons = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        comparisons += record_has(json_array_get(rows, i), "speedup_low");
    table_warn_of_size(result, comparisons);
    if (record_flag(call->options, "bisect"))
        bisect_decide(comparison->sides, comparison->count, margin, result);
    return result;
}

/* A gate must not pass for want of evidence that it could have had. */
static int judge(const struct invocation *call, const json_t *result)
{
    const json_t *rows = json_object_get(result, "rows");
    if (!json_array_size(rows) && !record_has(result, "bisect")) {
        command_note("the files have no case in common; --across leaves an axis out of the join");
        return STATUS_FAILED;
    }
    int status = STATUS_OK;
    const double limit = 1 / (1 + record_real(call->options, "fail-slower") / 100);
    for (size_t i = 0; record_has(call->options, "fail-slower") && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!record_has(row, "baseline_id") ||
            !row_is_ok(json_array_get(rows, record_count(row, "baseline_id") - 1)))
            continue;
        if (record_real(row, "speedup_high") < limit) {
            command_note("row %zu is at least %.1f%% slower in %s", i + 1,
                         100 * (1 / record_real(row, "speedup_high") - 1),
                         record_text(row, "source"));
            status = STATUS_LIMIT;
        } else if (!record_has(row, "speedup_high")) {
            command_note("--fail-slower cannot judge row %zu: %s", i + 1,
                         row_is_ok(row) ? "an interval needs six trials on each side"
                                        : record_text(row, "reason"));
            status = status ? status : STATUS_FAILED;
        }
    }
    return status;
}

static int deliver(const struct invocation *call, const struct comparison *comparison)
{
    json_t *columns = experiment_columns(comparison->experiment);
    json_array_insert_new(columns, 1, json_string("source"));
    json_array_insert_new(columns, 2, json_string("side"));
    json_array_insert_new(columns, 3, json_string("runs"));
    struct destination to;
    struct error error;
    if (!destination_open(&to, call, columns, stdout, &error))
        return command_fail(&error);
    json_t *result = build_result(call, comparison);
    struct page page = destination_page(&to, comparison->experiment, json_incref(result));
    view_compare(comparison->experiment, comparison->across, &page);
    const int delivery = destination_deliver(&to, &page);
    const int status = delivery ? delivery : judge(call, result);
    json_decref(result);
    return status;
}

static int compare(const struct invocation *call)
{
    struct comparison comparison = {.across = json_array()};
    struct error error;
    const bool ready =
        read_sides(call, &comparison, &error) && read_across(call, &comparison, &error) &&
        (!record_flag(call->options, "bisect") || group_by_boot(&comparison, &error));
    const int status = ready ? deliver(call, &comparison) : command_fail(&error);
    for (size_t s = 0; s < comparison.count; s++)
        side_free(&comparison.sides[s]);
    free(comparison.sides);
    json_decref(comparison.across);
    return status;
}

static const struct option_spec versus = {.name = "vs",
                                          .divides_operands = true,
                                          .help =
                                              "ends one side's files and starts the next side's"};
static const struct option_spec across = {.name = "across",
                                          .kind = OPTION_TEXT,
                                          .form = "axes, separated by commas",
                                          .help = "left out of the join"};
static const struct option_spec fail_slower = {
    .name = "fail-slower",
    .kind = OPTION_REAL,
    .most = 1e6,
    .help = "exit 4 if a row is surely this many percent slower"};
static const struct option_spec bisect = {.name = "bisect",
                                          .help = "find the mitigation that makes the difference"};
static const struct option_spec *const options[] = {
    &versus, &across, &fail_slower, &bisect, &option_margin, OUTPUT_OPTIONS, NULL};

const struct command command_compare = {
    .name = "compare",
    .summary = "Set saved runs of several boots, libraries or hosts side by side.",
    .options = options,
    .operands = FILE_OPERANDS,
    .main = compare,
};
