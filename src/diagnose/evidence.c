#include "diagnose/evidence.h"

#include "base/record.h"
#include "engine/table.h"

#include <math.h>

struct evidence evidence_gather(const struct plan *plan)
{
    struct evidence evidence = {.plan = plan, .machine = plan_machine(plan), .rows = json_array()};
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(evidence.rows, table_lone_row(plan, i));
    evidence.given = evidence_row(&evidence, "given");
    return evidence;
}

void evidence_free(struct evidence *evidence)
{
    json_decref(evidence->rows);
}

const json_t *evidence_row(const struct evidence *evidence, const char *role)
{
    const json_t *row = json_array_get(evidence->rows, plan_find_role(evidence->plan, role));
    return row_is_ok(row) ? row : NULL;
}

static size_t index_of(const json_t *row)
{
    return row ? record_count(row, "id") - 1 : NO_CASE;
}

struct interval evidence_speedup(const struct evidence *evidence, const json_t *row)
{
    return plan_speedup(evidence->plan, index_of(row), index_of(evidence->given));
}

struct interval evidence_cost(const struct evidence *evidence, const json_t *slow,
                              const json_t *fast)
{
    return plan_difference(evidence->plan, index_of(slow), index_of(fast), "ms");
}

const json_t *evidence_one_thread(const struct evidence *evidence)
{
    return record_count(evidence->given, "threads_used") == 1
               ? evidence->given
               : evidence_row(evidence, "one-thread");
}

const json_t *evidence_prefaulted(const struct evidence *evidence)
{
    const json_t *row = evidence_row(evidence, "parallel");
    row = row ? row : evidence_row(evidence, "populate");
    return row ? row : evidence_row(evidence, "touch");
}

double faults_of_first_touch(const json_t *row, const json_t *machine)
{
    const double share = fmax(0, record_real(row, "huge_share"));
    const double huge =
        record_real(machine, record_is(row, "huge", "hugetlb") ? "hugetlb_bytes" : "thp_bytes");
    const double pages = record_real(row, "pages");
    return pages * (1 - share) +
           (share > 0 ? ceil(pages * share * record_real(machine, "page_bytes") / huge) : 0);
}

bool row_faults(const json_t *row, double background, const json_t *machine)
{
    if (record_is(row, "start", "resident") || record_is(row, "alloc", "reuse"))
        return false;
    /* fmax() passes over a NaN. Small THP sizes can cut the faults by 16 and more. */
    const double excess = record_real(row, "faults") - fmax(0, background);
    return excess >= fmax(0.9, 0.003 * faults_of_first_touch(row, machine));
}

enum fault_cost evidence_fault_cost(const struct evidence *evidence)
{
    const json_t *resident = evidence_row(evidence, "resident");
    if (!row_faults(evidence->given, record_real(resident, "faults"), evidence->machine))
        return FAULTS_ABSENT;
    const struct interval speedup = evidence_speedup(evidence, resident);
    const double matters = 1 + plan_margin(evidence->plan);
    if (speedup.high <= matters)
        return FAULTS_CHEAP;
    return speedup.low > 1 && speedup.middle > matters ? FAULTS_COSTLY : FAULTS_UNCLEAR;
}
