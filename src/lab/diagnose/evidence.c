#include "lab/diagnose/evidence.h"

#include "base/heap.h"
#include "base/record.h"
#include "blas/shape.h"
#include "engine/table.h"
#include "lab/gemm/gemm.h"
#include "lab/measure/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *label;
} roles[ROLE_COUNT] = {
    [ROLE_NONE] = {"", NULL},
    [ROLE_PILOT] = {"pilot", NULL},
    [ROLE_GIVEN] = {"given", "your case"},
    [ROLE_RESIDENT] = {"resident", "output already in memory"},
    [ROLE_MAPPED] = {"mapped", "mapped and unmapped for each call"},
    [ROLE_REUSE] = {"reuse", "output reused"},
    [ROLE_FIX] = {"fix", "under gemmfault fix"},
    [ROLE_PRIMING] = {"priming", "memory not primed"},
    [ROLE_NO_PREFAULT] = {"no-prefault", "no prefault"},
    [ROLE_MEMSET] = {"memset", "cleared first"},
    [ROLE_TOUCH] = {"touch", "each page written first"},
    [ROLE_POPULATE] = {"populate", "prefault in one call"},
    [ROLE_PARALLEL] = {"parallel", "prefault by threads"},
    [ROLE_HUGE] = {"huge", "huge pages"},
    [ROLE_HUGE_POPULATE] = {"huge+populate", "huge pages, prefault in one call"},
    [ROLE_HUGE_PARALLEL] = {"huge+parallel", "huge pages, prefault by threads"},
    [ROLE_SMALL_PAGES] = {"small-pages", "small pages"},
    [ROLE_ALIGNED] = {"aligned", "starting on a page"},
    [ROLE_HUGE_ALIGNED] = {"huge+aligned", "starting on a huge page"},
    [ROLE_ONE_THREAD] = {"one-thread", "one thread"},
    [ROLE_FITTING_THREADS] = {"fitting-threads", "a thread for each CPU"},
    [ROLE_HALF_THREADS] = {"half-threads", "half the threads"},
    [ROLE_MALLOC] = {"malloc", "from malloc, and freed"},
    [ROLE_JEMALLOC] = {"jemalloc", "from jemalloc, and freed"},
    [ROLE_LOCAL_NODE] = {"local-node", "on the local NUMA node"},
    [ROLE_FAULT_PRICE] = {"fault-price", NULL},
    [ROLE_OWN_PAGES] = {"own-pages", NULL},
    [ROLE_SHARED_PAGES] = {"shared-pages", NULL},
    [ROLE_NO_SHOOTDOWN] = {"no-shootdown", NULL},
    [ROLE_SHOOTDOWN] = {"shootdown", NULL},
    [ROLE_CALLERS_THREADS] = {"callers-threads", NULL},
    [ROLE_CALLERS_PROCESSES] = {"callers-processes", NULL},
    [ROLE_ALLOCATOR_THREADS] = {"allocator-threads", NULL},
    [ROLE_ALLOCATOR_PROCESSES] = {"allocator-processes", NULL},
    [ROLE_NAMED] = {"named", "the remedy that you named"},
    [ROLE_GIVEN_AGAIN] = {"given-again", "without it, measured again"},
    [ROLE_CONFIRM] = {"confirm", "the best for fresh outputs, again"},
    [ROLE_BOUNDARY_GIVEN] = {"boundary-given", NULL},
    [ROLE_BOUNDARY] = {"boundary", NULL},
};

const char *role_name(enum role role)
{
    return roles[role].name;
}

const char *role_label(enum role role)
{
    return roles[role].label;
}

enum role role_named(const char *name)
{
    for (enum role role = ROLE_NONE; name && role < ROLE_COUNT; role++)
        if (strcmp(name, roles[role].name) == 0)
            return role;
    return ROLE_NONE;
}

size_t role_find(const struct plan *plan, enum role role)
{
    return plan_find_role(plan, roles[role].name);
}

enum role role_being_confirmed(const struct plan *plan)
{
    const size_t index = role_find(plan, ROLE_CONFIRM);
    return index == NO_CASE ? ROLE_NONE : role_named(plan_case_settings(plan, index).remedy);
}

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

static struct host host_of(const struct plan *plan)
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

#define FLOPS_A_MILLISECOND_LEAST 2e6

struct evidence evidence_gather(const struct plan *plan)
{
    struct evidence evidence = {.plan = plan,
                                .count = plan->count,
                                .margin = plan_margin(plan),
                                .host = host_of(plan),
                                .readings = heap_array(plan->count + 1, sizeof *evidence.readings)};
    for (size_t i = 0; i <= plan->count; i++)
        evidence.readings[i] = reading_of(plan, i);
    for (enum role role = ROLE_NONE; role < ROLE_COUNT; role++) {
        const size_t index = role_find(plan, role);
        evidence.of[role] = &evidence.readings[index == NO_CASE ? plan->count : index];
    }
    /* Where time ran out after the first trial, that is all there is of the user's case. */
    const size_t given = role_find(plan, ROLE_GIVEN);
    if (given == NO_CASE || (plan->cases[given].status == STATUS_OK && !plan->cases[given].trials))
        evidence.of[ROLE_GIVEN] = evidence.of[ROLE_PILOT];
    return evidence;
}

void evidence_free(struct evidence *evidence)
{
    for (size_t i = 0; i <= evidence->count; i++)
        reading_free(&evidence->readings[i]);
    free(evidence->readings);
}

struct interval evidence_slowdown(const struct evidence *evidence, enum role slow, enum role fast)
{
    return plan_speedup(evidence->plan, evidence->of[fast]->index, evidence->of[slow]->index);
}

struct interval evidence_cost(const struct evidence *evidence, const struct reading *slow,
                              const struct reading *fast)
{
    return plan_difference(evidence->plan, slow->index, fast->index, "ms");
}

const struct reading *evidence_one_thread(const struct evidence *evidence)
{
    return evidence->of[evidence->of[ROLE_GIVEN]->threads == 1 ? ROLE_GIVEN : ROLE_ONE_THREAD];
}

const struct reading *evidence_prefaulted(const struct evidence *evidence)
{
    if (evidence->of[ROLE_PARALLEL]->ran)
        return evidence->of[ROLE_PARALLEL];
    return evidence->of[evidence->of[ROLE_POPULATE]->ran ? ROLE_POPULATE : ROLE_TOUCH];
}

double evidence_background(const struct evidence *evidence)
{
    return fmax(0, evidence->of[ROLE_RESIDENT]->faults);
}

bool evidence_confirms(const struct evidence *evidence)
{
    return evidence->of[ROLE_GIVEN]->ran &&
           verdict_of(evidence->of[ROLE_CONFIRM]->speedup, evidence->margin) == VERDICT_FASTER;
}

double evidence_fault_bound(const struct evidence *evidence)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    const struct reading *bare = evidence->of[ROLE_FAULT_PRICE];
    if (!(bare->faults >= given->faults / 4))
        return NAN;
    /* A stall must not pass for a long call, beside which any faults would look cheap. */
    const double call_ms = fmin(given->ms, shape_flops(&given->shape) / FLOPS_A_MILLISECOND_LEAST);
    return evidence_fault_allowance(given) * given->faults * bare->ms / bare->faults / call_ms;
}

double evidence_fault_allowance(const struct reading *given)
{
    return 2 + fmax(1, given->threads);
}

enum fault_cost evidence_fault_cost(const struct evidence *evidence)
{
    static const enum fault_cost if_residence[] = {
        [PAYS_NOT] = FAULTS_CHEAP, [PAYS_UNCLEAR] = FAULTS_UNCLEAR, [PAYS] = FAULTS_COSTLY};
    if (!reading_is_fresh(evidence->of[ROLE_GIVEN], evidence_background(evidence)))
        return FAULTS_ABSENT;
    const struct interval slowdown = evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT);
    /* Times that surely say otherwise prevail over the bound. */
    if (evidence_fault_bound(evidence) <= evidence->margin &&
        !(slowdown.low > 1 + evidence->margin))
        return FAULTS_CHEAP;
    return if_residence[payoff_of(slowdown, evidence->margin)];
}

bool evidence_faults_may_matter(const struct evidence *evidence)
{
    const enum fault_cost cost = evidence_fault_cost(evidence);
    return cost == FAULTS_UNCLEAR || cost == FAULTS_COSTLY;
}

bool evidence_malloc_recycles(const struct evidence *evidence)
{
    const struct reading *from_malloc = evidence->of[ROLE_MALLOC];
    return from_malloc->ran && !reading_is_fresh(from_malloc, evidence_background(evidence));
}
