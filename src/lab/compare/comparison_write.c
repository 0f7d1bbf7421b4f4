/* A comparison as scripts read it. See docs/format.md. */
#include "lab/compare/comparison.h"

#include "base/record.h"
#include "engine/table.h"
#include "engine/warning.h"

#include <stdlib.h>

static json_t *machine_of(const struct side *side)
{
    return record_get(side->plans[0]->header, "machine");
}

static void write_sides(const struct comparison_question *question, json_t *result)
{
    json_t *sides = json_array();
    for (size_t s = 0; s < question->count; s++) {
        const struct side *side = &question->sides[s];
        json_array_append_new(sides,
                              json_pack("{ss sI sO}", "source", side->name, "runs",
                                        (json_int_t)side->count, "machine", machine_of(side)));
        for (size_t run = 0; run < side->count; run++)
            if (record_has(side->plans[run]->header, "cut_line"))
                warn(result, WARNING_CUT_LINE, NULL,
                     "the last line of a file of side %zu was cut, and is left out", s + 1);
    }
    json_object_set(result, "machine", machine_of(&question->sides[0]));
    record_give(result, "sides", sides);
}

static json_t *add_row(const struct comparison_question *question, const struct joined *joined,
                       json_t *rows)
{
    json_t *row = json_copy(joined->row);
    record_set_count(row, "id", json_array_size(rows) + 1);
    record_set_text(row, "source", question->sides[joined->side].name);
    record_set_count(row, "side", joined->side + 1);
    record_set_count(row, "runs", joined->runs);
    if (joined->baseline != NO_CASE)
        row_set_speedup(row, joined->baseline + 1, joined->speedup, question->margin);
    json_array_append(rows, row);
    json_decref(row);
    return row;
}

static void write_join(const struct comparison_question *question, const struct join *join,
                       json_t *result)
{
    size_t comparisons = 0;
    for (size_t i = 0; i < join->matched_count; i++) {
        add_row(question, &join->matched[i], record_get(result, "rows"));
        if (!isnan(join->matched[i].speedup.low))
            comparisons++;
    }
    json_t *unmatched = json_array();
    for (size_t i = 0; i < join->unmatched_count; i++)
        record_set_text(add_row(question, &join->unmatched[i], unmatched), "missing_from",
                        question->sides[join->unmatched[i].missing_from].name);
    record_give(result, "unmatched", unmatched);
    if (join->single_run)
        warn(result, WARNING_SINGLE_RUN, NULL,
             "with one run on a side the variation between its runs is unmeasured, and the "
             "intervals may be too narrow; give several files a side, with --vs between the "
             "sides");
    table_warn_of_size(result, comparisons);
}

static void write_differences(const struct comparison *comparison, json_t *result)
{
    const struct side *sides = comparison->question->sides;
    json_t *differences = json_array();
    for (size_t i = 0; i < comparison->between.count; i++) {
        const struct difference *difference = &comparison->between.items[i];
        json_array_append_new(differences,
                              json_pack("{ss ss sO sO}", "source", sides[difference->side].name,
                                        "key", difference->key, "baseline", difference->before,
                                        "value", difference->after));
    }
    record_give(result, "differences", differences);
    for (size_t i = 0; i < comparison->within.count; i++)
        warn(result, WARNING_MIXED_SIDE, NULL, "the runs of %s differ among themselves, in %s",
             sides[comparison->within.items[i].side].name, comparison->within.items[i].key);
}

static void write_bisection(const struct bisection *bisection, json_t *result)
{
    char *candidates = set_text(bisection->candidates, false);
    char *parameters = set_text(bisection->next_off, true);
    json_t *record =
        json_pack("{ss ss so ss? ss? sn}", "outcome", bisect_outcome_name(bisection->outcome),
                  "reason", bisection->reason, "candidates", value_of_spaced(candidates),
                  "mitigation", bisection->outcome == BISECT_FOUND ? candidates : NULL,
                  "next_parameters", bisection->boots_again ? parameters : NULL, "row_id");
    if (bisection->judged_on != NO_CASE)
        record_set_count(record, "row_id", bisection->judged_on + 1);
    record_give(result, "bisect", record);
    if (bisection->next_off)
        warn(result, WARNING_LOWERS_SECURITY, NULL,
             "these parameters expose the machine to attacks; use them for one boot, on a machine "
             "that runs nothing untrusted");
    free(parameters);
    free(candidates);
}

void comparison_write(const struct comparison *comparison, json_t *result)
{
    json_object_del(result, "settings");
    write_sides(comparison->question, result);
    write_join(comparison->question, &comparison->join, result);
    write_differences(comparison, result);
    if (comparison->question->bisect)
        write_bisection(&comparison->bisection, result);
}
