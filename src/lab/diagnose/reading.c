#include "lab/diagnose/reading.h"

#include "base/record.h"
#include "blas/shape.h"
#include "engine/table.h"
#include "lab/gemm/gemm.h"
#include "lab/measure/surroundings.h"

#include <math.h>

static json_t *good_row(const struct plan *plan, size_t index)
{
    return index < plan->count && !case_failure(&plan->cases[index]) ? table_lone_row(plan, index)
                                                                     : NULL;
}

struct reading reading_of(const struct plan *plan, size_t index)
{
    const json_t *machine = plan_machine(plan);
    json_t *row = good_row(plan, index);
    const struct prefault *prefault = prefault_find(record_text(row, "prefault"));
    const size_t page = record_count(machine, "page_bytes");
    const size_t huge_page = huge_page_bytes(huge_of(row), machine);
    return (struct reading){
        .ran = row != NULL,
        .index = row ? index : NO_CASE,
        .role = row ? role_named(plan->cases[index].role) : ROLE_NONE,
        .row = row,
        .shape = shape_of(row),
        .offset = record_count(row, "offset"),
        .huge = huge_of(row),
        .prefault = prefault && prefault->apply ? prefault : NULL,
        .from_malloc = allocator_has(row, ALLOCATOR_MALLOC),
        .zeroed = allocator_has(row, ALLOCATOR_ZEROED),
        .always_fresh = allocator_has(row, ALLOCATOR_FRESH),
        .of_unknown_origin = record_is(row, "alloc", allocator_arena.name),
        .resident = record_is(row, "start", "resident") || allocator_has(row, ALLOCATOR_RESIDENT),
        .primed = record_is(row, "prime", "yes"),
        .cpus = surroundings_cpus(row, machine),
        .page_bytes = page ? (double)page : (double)NAN,
        .huge_page_bytes = huge_page ? (double)huge_page : (double)NAN,
        .trials = record_count(row, "trials"),
        .ms = record_real(row, "ms"),
        .faults = record_real(row, "faults"),
        .pages = record_real(row, "pages"),
        .threads = record_real(row, "threads_used"),
        .huge_share = record_real(row, "huge_share"),
        .remote_share = record_real(row, "remote_share"),
        .tlb_ipis = record_real(row, "tlb_ipis"),
        .compaction_stalls = record_real(row, "compaction_stalls"),
        .nodes = record_text(row, "nodes"),
        .huge_shortfall = gemm_huge_shortfall(row, machine),
        .speedup = row_interval(row, "speedup"),
        .callers = record_real(row, "callers"),
        .calls_per_s = record_real(row, "calls_per_s"),
        .busy = record_real(row, "busy"),
    };
}

void reading_free(struct reading *reading)
{
    json_decref(reading->row);
}

double reading_first_touches(const struct reading *reading)
{
    if (!(reading->huge_share > 0))
        return reading->pages;
    return reading->pages * (1 - reading->huge_share) +
           ceil(reading->pages * reading->huge_share * reading->page_bytes /
                reading->huge_page_bytes);
}

bool reading_is_fresh(const struct reading *reading, double background)
{
    /* fmax() passes over a NaN. Small THP sizes can cut the faults by 16 and more. */
    const double excess = reading->faults - fmax(0, background);
    return !reading->resident && excess >= fmax(0.9, 0.003 * reading_first_touches(reading));
}

size_t reading_page(const struct reading *reading)
{
    return reading->page_bytes > 0 ? (size_t)reading->page_bytes : 4096;
}

size_t reading_huge_page(const struct reading *reading)
{
    return reading->huge_page_bytes > 0 ? (size_t)reading->huge_page_bytes
                                        : 512 * reading_page(reading);
}

bool reading_wants_huge(const struct reading *reading)
{
    return reading->huge == HUGE_YES || reading->huge == HUGE_POOL;
}

const char *reading_advice(const struct reading *reading)
{
    if (reading->huge == HUGE_YES)
        return "MADV_HUGEPAGE";
    return reading->huge == HUGE_NO ? "MADV_NOHUGEPAGE" : NULL;
}

struct host host_of(const struct plan *plan)
{
    const json_t *machine = plan_machine(plan);
    return (struct host){
        .guest = record_flag(machine, "virtual") || record_flag(machine, "free_page_reporting"),
        .has_thp =
            record_has(machine, "thp_enabled") && !record_is(machine, "thp_enabled", "never"),
        .thp_defrag = record_text(machine, "thp_defrag"),
        .cpu_quota = record_real(machine, "cpu_quota"),
    };
}
