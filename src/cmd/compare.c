/* compare: saved runs side by side. */
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "cmd/destination.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "cmd/profiles.h"
#include "engine/table.h"
#include "lab/compare/comparison.h"

#include <stdlib.h>
#include <string.h>

enum { FILES_MOST = 10000 };

static bool admit(struct comparison_question *question, const struct plan *plan, const char *path,
                  json_t *seen, struct error *error)
{
    if (question->experiment && plan->experiment != question->experiment)
        return MISUSE(error, "%s is of the experiment %s, and the first file of %s", path,
                      plan->experiment->name, question->experiment->name);
    question->experiment = plan->experiment;
    /* One run that is given twice on a side would pass for a repetition. */
    return !plan_was_seen(plan, seen) ||
           MISUSE(error, "%s holds the same run as an earlier file of its side", path);
}

/* The traces of a side are the ranks of one job. */
static bool read_side_file(const char *path, struct comparison_question *question,
                           struct profile **traces, json_t *seen, struct error *error)
{
    struct side *side = &question->sides[question->count - 1];
    struct plan *plan = NULL;
    struct profile *beyond = NULL;
    const bool is_read = saved_file_read(
        path, &plan, question->count > 2 ? &beyond : &traces[question->count - 1], error);
    if (plan)
        side_add(side, plan);
    side->name = side->name ? side->name : text_copy(path);
    profile_free(beyond);
    if (is_read && beyond)
        return MISUSE(error,
                      "compare takes two traces; for the ranks of two jobs, put --vs between them");
    if (!is_read || (plan && !admit(question, plan, path, seen, error)))
        return false;
    return !question->experiment || (!traces[0] && !traces[1]) ||
           MISUSE(
               error,
               "a trace can be compared only with a trace; sweep --shapes measures its BLAS calls");
}

static bool read_sides(const struct invocation *call, struct comparison_question *question,
                       struct profile **traces, struct error *error)
{
    const size_t words = json_array_size(call->files);
    const bool bisecting = question->bisect;
    const bool grouped = record_flag(call->options, "vs") || bisecting;
    if (words > FILES_MOST)
        return MISUSE(error, "compare reads at most %d files", FILES_MOST);
    question->sides = heap_array(words + 1, sizeof *question->sides);
    question->count = 1;
    json_t *seen = json_object();
    bool valid = true;
    for (size_t i = 0; valid && i < words; i++) {
        const char *path = array_text(call->files, i);
        const bool divider = !json_is_string(json_array_get(call->files, i));
        if ((divider && !bisecting) || (i && !grouped)) {
            question->count++;
            json_object_clear(seen);
        }
        if (!divider)
            valid = read_side_file(path, question, traces, seen, error);
    }
    json_decref(seen);
    for (size_t s = 0; valid && s < question->count; s++)
        if (!question->sides[s].name)
            valid = MISUSE(error, "--vs needs files on both of its sides");
    return valid &&
           (question->count > 1 || bisecting || MISUSE(error, "compare needs at least two files"));
}

static bool group_by_boot(struct comparison_question *question, struct error *error)
{
    struct side *all = question->sides;
    const json_t *first = plan_machine(all->plans[0]);
    if (!record_is(first, "architecture", "x86_64") ||
        !json_object_size(record_get(first, "mitigations")))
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
    question->sides = boots_group(all->plans, all->count, &question->count);
    all->count = 0;
    side_free(all);
    free(all);
    return true;
}

static bool read_across(const struct invocation *call, struct comparison_question *question,
                        struct error *error)
{
    char *list = text_copy(record_text(call->options, "across"));
    bool valid = true;
    for (char *rest = *list ? list : NULL, *name;
         valid && (name = strsep(&rest, ",")) && (*name || rest);) {
        const struct option_spec *axis =
            option_find(question->experiment->axes, text_lower(text_trim(name)));
        valid = (axis && !axis->sets) || MISUSE(error, "--across: '%s' is not an axis of %s", name,
                                                question->experiment->name);
        json_t *names = value_of_spaced(valid && axis->stands_for ? axis->stands_for : name);
        json_array_extend(question->across, names);
        json_decref(names);
    }
    free(list);
    return valid;
}

static bool lacks_cases(const struct comparison *comparison)
{
    const struct join *join = &comparison->join;
    size_t lacking = 0;
    for (const struct joined *lone = join->unmatched;
         lone < join->unmatched + join->unmatched_count; lone++)
        lacking += lone->missing_from && !record_is(lone->row, "status", "unsupported");
    if (lacking)
        command_note(
            "--fail-slower cannot judge %zu of the first side's cases, which another side lacks",
            lacking);
    return lacking;
}

static int apply_gate(const struct comparison *comparison, double percent)
{
    const struct join *join = &comparison->join;
    int status = lacks_cases(comparison) ? STATUS_FAILED : STATUS_OK;
    bool judged = false;
    for (size_t i = 0; i < join->matched_count; i++) {
        const struct joined *joined = &join->matched[i];
        const enum gate gate = comparison_gate(comparison, i, percent);
        judged |= gate != GATE_NO_BASELINE;
        if (gate == GATE_SLOWER) {
            command_note("row %zu is at least %.1f%% slower in %s", i + 1,
                         100 * (1 / joined->speedup.high - 1),
                         comparison->question->sides[joined->side].name);
            status = STATUS_LIMIT;
        } else if (gate == GATE_UNJUDGED) {
            const char *failure =
                joined->failure ? joined->failure : join->matched[joined->baseline].failure;
            command_note("--fail-slower cannot judge row %zu: %s", i + 1,
                         failure ? failure : "an interval needs six trials on each side");
            status = status ? status : STATUS_FAILED;
        }
    }
    if (!judged)
        command_note("--fail-slower cannot judge: no case ran on both sides");
    return judged ? status : STATUS_FAILED;
}

static int judge(const struct invocation *call, const struct comparison *comparison)
{
    if (!comparison->join.matched_count && !comparison->question->bisect) {
        command_note("the files have no case in common; --across leaves an axis out of the join");
        return STATUS_FAILED;
    }
    return record_has(call->options, "fail-slower")
               ? apply_gate(comparison, record_real(call->options, "fail-slower"))
               : STATUS_OK;
}

static int deliver(const struct invocation *call, struct comparison_question *question)
{
    json_t *columns = experiment_columns(question->experiment);
    json_array_insert_new(columns, 1, json_string("source"));
    json_array_insert_new(columns, 2, json_string("side"));
    json_array_insert_new(columns, 3, json_string("runs"));
    struct destination to;
    struct error error;
    if (!destination_open(&to, call, call->command, columns, stdout, &error))
        return command_fail(&error);
    for (size_t i = 0; to.is_private && i < question->count; i++)
        for (size_t j = 0; j < question->sides[i].count; j++)
            privacy_strip_plan(question->sides[i].plans[j]);
    struct plan *own = measure_new_plan(call, question->experiment, (struct effort){0});
    question->margin = plan_margin(own);
    struct page page = destination_page(&to, question->experiment, table_start(own));
    plan_free(own);
    struct comparison comparison = comparison_of(question);
    comparison_write(&comparison, page.result);
    view_comparison(&comparison, &page);
    const int delivery = destination_deliver(&to, &page);
    const int status = delivery ? delivery : judge(call, &comparison);
    comparison_free(&comparison);
    return status;
}

static bool refuse_options(json_t *given, const char *names, const char *owner, struct error *error)
{
    const char *name;
    json_t *unused;
    json_object_foreach (given, name, unused)
        if (text_among(name, names))
            return MISUSE(error, "--%s is for %s", name, owner);
    return true;
}

static int compare(const struct invocation *call)
{
    struct comparison_question question = {.across = json_array(),
                                           .bisect = record_flag(call->options, "bisect")};
    struct error error;
    struct profile *traces[2] = {0};
    bool ready = read_sides(call, &question, traces, &error);
    if (ready && traces[0])
        ready = refuse_options(call->options, "across fail-slower bisect margin plot",
                               "measured cases, and these are traces", &error);
    else if (ready)
        ready = refuse_options(call->options, "fail-faulted floor", "traces", &error) &&
                read_across(call, &question, &error) &&
                (!question.bisect || group_by_boot(&question, &error));
    const int status = !ready      ? command_fail(&error)
                       : traces[0] ? traces_compare(call, traces[0], traces[1])
                                   : deliver(call, &question);
    profile_free(traces[0]);
    profile_free(traces[1]);
    for (size_t s = 0; s < question.count; s++)
        side_free(&question.sides[s]);
    free(question.sides);
    json_decref(question.across);
    return status;
}

static const struct option_spec versus = {.name = "vs",
                                          .divides_operands = true,
                                          .help =
                                              "ends one side's files and starts the next side's"};
static const struct option_spec across = {.name = "across",
                                          .value_name = "AXES",
                                          .kind = OPTION_TEXT,
                                          .form = "axes, separated by commas",
                                          .help = "left out of the join"};
static const struct option_spec fail_slower = {
    .name = "fail-slower",
    .value_name = "PERCENT",
    .kind = OPTION_PERCENT,
    .most = 1e6,
    .help = "exit 4 if a row is surely this many percent slower"};
static const struct option_spec fail_faulted = {
    .name = "fail-faulted",
    .value_name = "PERCENT",
    .kind = OPTION_PERCENT,
    .most = 1e6,
    .help = "exit 4 if this many percent more memory faulted in the second trace"};
static const struct option_spec least_growth = {.name = "floor",
                                                .kind = OPTION_SIZE,
                                                .most = BYTES_MOST,
                                                .fallback = TEXT_OF(FLOOR_MIB_DEFAULT) "M",
                                                .help = "a smaller growth never fails"};
static const struct option_spec bisect = {.name = "bisect",
                                          .help = "find the mitigation that makes the difference"};
static const struct option_spec *const options[] = {&versus,        &across,        &fail_slower,
                                                    &fail_faulted,  &least_growth,  &bisect,
                                                    &option_margin, OUTPUT_OPTIONS, NULL};

const struct command command_compare = {
    .name = "compare",
    .summary = "Say what changed between two traces, or between boots or hosts.",
    .options = options,
    .operands = FILE_OPERANDS,
    .main = compare,
};
