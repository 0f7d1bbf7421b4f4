#include "diagnose/remedy.h"

#include "base/record.h"
#include "diagnose/snippet.h"
#include "diagnose/variant.h"
#include "engine/table.h"

#include <math.h>
#include <string.h>

/* What one output keeps resident. */
static double output_mib(const json_t *row, const json_t *machine)
{
    const double bytes = record_real(row, "pages") * record_real(machine, "page_bytes");
    const double unit =
        record_real(machine, record_is(row, "huge", "hugetlb") ? "hugetlb_bytes" : "thp_bytes");
    const struct shape shape = shape_of(row);
    const bool whole = record_real(row, "huge_share") > 0.99;
    return (whole ? ceil((record_real(row, "offset") + shape_output_extent(&shape)) / unit) * unit
                  : bytes) /
           0x1p20;
}

static json_t *describe(const struct evidence *evidence, const json_t *row, const char *name)
{
    json_t *remedy =
        json_pack("{ss sO so}", "name", name, "id", json_object_get(row, "id"), "options",
                  experiment_arguments(evidence->plan->experiment, row, evidence->given));
    row_set_interval(remedy, "speedup", row_interval(row, "speedup"));
    record_set_text(remedy, "verdict",
                    record_has(row, "verdict") ? record_text(row, "verdict") : NULL);
    record_set_real(remedy, "extra_mib",
                    output_mib(row, evidence->machine) -
                        output_mib(evidence->given, evidence->machine));
    const double background = record_real(evidence_row(evidence, "resident"), "faults");
    const bool recycles = evidence_fault_cost(evidence) != FAULTS_ABSENT &&
                          !row_faults(row, background, evidence->machine);
    json_object_set_new(remedy, "recycles", json_boolean(recycles));
    if (strcmp(name, "reuse") != 0)
        snippets_add(remedy, row, evidence->given, evidence->machine);
    return remedy;
}

json_t *remedies_rank(const struct evidence *evidence)
{
    json_t *ranked = json_array();
    for (const struct variant *variant = variants; evidence->given && variant->role; variant++) {
        const json_t *row = evidence_row(evidence, variant->role);
        if (!record_has(row, "speedup") ||
            (!variant->is_remedy && strcmp(variant->role, "reuse") != 0))
            continue;
        array_insert_descending(ranked, describe(evidence, row, variant->role), "speedup");
    }
    return ranked;
}

const char *remedy_candidate(const struct evidence *evidence)
{
    const double margin = 1 + plan_margin(evidence->plan);
    json_t *ranked = remedies_rank(evidence);
    const json_t *chosen = NULL;
    double best = NAN;
    for (size_t i = 0; i < json_array_size(ranked); i++) {
        const json_t *remedy = json_array_get(ranked, i);
        const double speedup = record_real(remedy, "speedup");
        if (record_flag(remedy, "recycles") || record_is(remedy, "name", "reuse") ||
            speedup <= margin || speedup * margin < best)
            continue;
        /* Among those as fast as the best, the one that asks least of the user. */
        best = fmax(best, speedup);
        if (!chosen || json_array_size(json_object_get(remedy, "options")) <
                           json_array_size(json_object_get(chosen, "options")))
            chosen = remedy;
    }
    const struct variant *variant = variant_find(record_text(chosen, "name"));
    json_decref(ranked);
    return variant ? variant->role : NULL;
}

json_t *remedy_confirmed(const struct evidence *evidence)
{
    const json_t *row = evidence_row(evidence, "confirm");
    if (!evidence->given || !record_is(row, "verdict", "faster"))
        return json_null();
    const json_t *extra = evidence->plan->cases[record_count(row, "id") - 1].extra;
    return describe(evidence, row, record_text(extra, "remedy"));
}

enum payoff payoff_of(struct interval speedup, double margin)
{
    if (speedup.high <= 1 + margin)
        return PAYS_NOT;
    return speedup.low > 1 && speedup.middle > 1 + margin ? PAYS : PAYS_UNCLEAR;
}

static void add_point(json_t *points, const json_t *row, double value, double margin)
{
    static const char *const names[] = {
        [PAYS_NOT] = "no", [PAYS_UNCLEAR] = "unclear", [PAYS] = "yes"};
    const struct interval speedup = row_interval(row, "speedup");
    json_t *point = json_pack("{sO so ss}", "id", json_object_get(row, "id"), "value",
                              value_of_real(value), "pays", names[payoff_of(speedup, margin)]);
    row_set_interval(point, "speedup", speedup);
    size_t place = 0;
    while (record_real(json_array_get(points, place), "value") < value)
        place++;
    json_array_insert_new(points, place, point);
}

/* From the user's point outwards: the last value that pays before the first that does not. */
static void find_limit(json_t *boundary, double from, bool upward)
{
    const json_t *points = json_object_get(boundary, "points");
    const size_t count = json_array_size(points);
    double pays = from;
    double stops = NAN;
    for (size_t i = 0; i < count && isnan(stops); i++) {
        const json_t *point = json_array_get(points, upward ? i : count - 1 - i);
        const double value = record_real(point, "value");
        if (upward ? value <= from : value >= from)
            continue;
        pays = record_is(point, "pays", "yes") ? value : pays;
        stops = record_is(point, "pays", "no") ? value : stops;
    }
    record_set_real(boundary, upward ? "pays_to" : "pays_from", pays);
    record_set_real(boundary, upward ? "stops_above" : "stops_below", stops);
}

json_t *remedy_boundary(const struct evidence *evidence)
{
    const struct plan *plan = evidence->plan;
    const char *axis = plan->settings.boundary;
    const json_t *confirmed = evidence_row(evidence, "confirm");
    if (!axis || !record_is(confirmed, "verdict", "faster"))
        return json_null();
    const char *key = strcmp(axis, "size") == 0      ? "n"
                      : strcmp(axis, "threads") == 0 ? "threads_used"
                                                     : axis;
    json_t *points = json_array();
    add_point(points, confirmed, record_real(evidence->given, key), plan_margin(plan));
    for (size_t i = 0; i < plan->count; i++) {
        const json_t *row = json_array_get(evidence->rows, i);
        if (record_is(row, "role", "boundary") && record_has(row, "speedup"))
            add_point(points, row, record_real(row, key), plan_margin(plan));
    }
    json_t *boundary = json_pack("{ss so}", "axis", axis, "points", points);
    find_limit(boundary, record_real(evidence->given, key), false);
    find_limit(boundary, record_real(evidence->given, key), true);
    return boundary;
}
