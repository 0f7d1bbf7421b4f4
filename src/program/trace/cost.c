#include "program/trace/cost.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "inside/shared/site_ledger.h"
#include "inside/shared/thresholds.h"
#include "program/profile/profile.h"

#include <stdlib.h>
#include <string.h>

/* Prices are seconds for a byte. */
struct byte_prices {
    double page, huge_page;
    double small, huge, cold;
    double cpus, processes;
};

/* A stack as it was recorded, before it is held to the kernel's own counts. */
struct stack_counts {
    double faulted, refaulted, curable, pending, import_faults;
    double huge_share, threads;
    double read_first; /* Bytes that were read before they were written, and so faulted twice. */
    bool zeroed;
};

static double figure(const struct plan *plan, size_t index, const char *metric)
{
    return plan_median(plan, index, metric).middle;
}

static double amount(const struct plan *plan, size_t index, const char *metric)
{
    return fmax(0, figure(plan, index, metric));
}

static struct byte_prices byte_prices_of(const struct plan *plan, size_t inventory)
{
    const json_t *machine = plan_machine(plan);
    struct byte_prices prices = {
        .page = fmax(4096, record_real(machine, "page_bytes")),
        .small = amount(plan, inventory, "small_seconds_per_gib") / 0x1p30,
        .cpus =
            fmax(1, fmin(record_real(machine, "cpus_usable"), record_real(machine, "cpu_quota"))),
        .processes = fmax(1, figure(plan, inventory, "process_concurrency")),
    };
    /* The price of cold memory cannot be measured at will; this is the most that is assumed. */
    prices.cold = record_flag(machine, "free_page_reporting") ? prices.small : 0;
    prices.huge_page = fmax(prices.page, record_real(machine, "thp_bytes"));
    /* Where they were too few to measure, clearing is taken for an eighth of the small price. */
    const double huge = figure(plan, inventory, "huge_seconds_per_gib") / 0x1p30;
    prices.huge = huge >= 0 ? huge : prices.small / 8;
    return prices;
}

/* An import is met before any of the user's own code, or a BLAS maps a buffer that it keeps. */
static bool is_startup(const json_t *frames, const struct stack_counts *counts)
{
    for (size_t i = 0;
         i < json_array_size(frames) && !record_flag(json_array_get(frames, i), "own"); i++)
        if (text_starts(record_text(json_array_get(frames, i), "file"), IMPORT_MACHINERY))
            return true;
    const char *object = strrchr(record_text(json_array_get(frames, 0), "object"), '/');
    return object && (strstr(object, "blas") || strstr(object, "blis") || strstr(object, "mkl")) &&
           !record_flag(json_array_get(frames, 0), "own") &&
           counts->refaulted < counts->faulted / 2;
}

static void read_stack(const struct plan *plan, size_t index, struct stack_cost *stack,
                       struct stack_counts *counts)
{
    const json_t *axes = plan->cases[index].axes;
    *counts = (struct stack_counts){
        .faulted = amount(plan, index, "faulted_bytes"),
        .pending = amount(plan, index, "pending_bytes"),
        .import_faults = amount(plan, index, "import_faults"),
        .huge_share = fmin(1, amount(plan, index, "huge_share")),
        .threads = fmax(1, figure(plan, index, "faulting_threads")),
        .zeroed = record_is(axes, "kind", "calloc"),
    };
    if (counts->zeroed || record_is(axes, "kind", "mmap"))
        counts->read_first = fmin(1, fmax(0, figure(plan, index, "faults_per_page") - 1)) *
                             counts->faulted * (1 - counts->huge_share);
    counts->refaulted = fmin(counts->faulted, amount(plan, index, "refaulted_bytes"));
    counts->curable = fmin(counts->refaulted, amount(plan, index, "curable_bytes"));
    *stack = (struct stack_cost){
        .frames = record_get(axes, "frames"),
        .row_ids = record_get(axes, "row_ids"),
        .is_call = record_is(axes, "kind", "call"),
        .is_mapping = record_is(axes, "kind", "mmap"),
        .is_startup = is_startup(record_get(axes, "frames"), counts),
        .blocks = amount(plan, index, "blocks"),
        .bytes_min = figure(plan, index, "bytes_min"),
        .bytes_max = figure(plan, index, "bytes_max"),
    };
    if (!stack->is_startup)
        counts->import_faults = 0;
}

static double faults_for(const struct byte_prices *prices, double bytes, double huge_share)
{
    return bytes * ((1 - huge_share) / prices->page + huge_share / prices->huge_page);
}

/* `wanted` of the faults that are `left`, as far as they go; returns the share that was got. */
static double share_out(double *left, double wanted)
{
    const double got = fmin(*left, wanted);
    *left -= got;
    return wanted > 0 ? got / wanted : 1;
}

struct estimate {
    struct byte_prices prices;
    struct stack_counts *counts;
    double faults_left;
    double small_scale; /* Below 1 where one fault brings in several small pages. */
    double import_scale;
};

/* Blocks that nobody saw the end of get the faults that are left, within the peak of memory. */
static void settle_pending(struct estimate *estimate, struct run_cost *cost, double peak_bytes)
{
    const struct byte_prices *prices = &estimate->prices;
    double pending = 0;
    double settled = 0;
    for (size_t i = 0; i < cost->count; i++) {
        pending += estimate->counts[i].pending;
        settled += estimate->counts[i].faulted;
    }
    const double bytes = fmin(pending, fmin(peak_bytes, estimate->faults_left * prices->huge_page));
    const double small_bytes = fmin(bytes, estimate->faults_left * prices->page);
    /* Without huge pages, what was not faulted was not used. */
    const double used = small_bytes >= bytes / 2 ? small_bytes : bytes;
    share_out(&estimate->faults_left, small_bytes / prices->page);
    cost->unsettled = used > 0.05 * settled && used > 0x1p22;
    for (size_t i = 0; used > 0 && i < cost->count; i++) {
        struct stack_counts *counts = &estimate->counts[i];
        const double more = used * counts->pending / pending;
        if (more > 0)
            counts->huge_share =
                (counts->faulted * counts->huge_share + more * (1 - small_bytes / used)) /
                (counts->faulted + more);
        counts->faulted += more;
    }
}

/* Of a byte. A fault that only maps the zero page costs about half as much. */
static double price_of(const struct estimate *estimate, const struct stack_counts *counts)
{
    const struct byte_prices *prices = &estimate->prices;
    const double small =
        fmax(prices->small * estimate->small_scale, fmin(prices->small, prices->huge));
    const double reads = counts->read_first > 0 ? counts->read_first / counts->faulted : 0;
    return (1 - counts->huge_share + reads / 2) * small + counts->huge_share * prices->huge;
}

static double import_seconds(const struct estimate *estimate, const struct stack_counts *counts)
{
    return counts->import_faults * estimate->import_scale * estimate->prices.page *
           estimate->prices.small;
}

/* Sites cannot have taken more faults than the kernel counted. */
static void hold_to_counts(struct estimate *estimate, struct run_cost *cost, double peak_bytes)
{
    double small = 0;
    double huge = 0;
    double imports = 0;
    double imported_blocks = 0;
    for (size_t i = 0; i < cost->count; i++) {
        const struct stack_counts *counts = &estimate->counts[i];
        small += faults_for(&estimate->prices, counts->faulted * (1 - counts->huge_share), 0);
        huge += faults_for(&estimate->prices, counts->faulted * counts->huge_share, 1);
        imports += counts->import_faults;
        if (counts->import_faults > 0 || cost->stacks[i].is_startup)
            imported_blocks += faults_for(&estimate->prices, counts->faulted, counts->huge_share);
    }
    share_out(&estimate->faults_left, huge);
    estimate->small_scale = share_out(&estimate->faults_left, small);
    /* The stretches of an import include the faults of its blocks. */
    const double beyond_blocks = fmax(0, imports - imported_blocks);
    estimate->import_scale =
        imports > 0 ? share_out(&estimate->faults_left, beyond_blocks) * beyond_blocks / imports
                    : 0;
    settle_pending(estimate, cost, peak_bytes);
}

/*
 * System time is no estimate, since idle threads spin in it, but it is a bound. It limits the
 * whole, and says how much of the surcharge for cold memory can have been paid.
 */
struct correction {
    double scale, cold_price;
};

static struct correction correct_by_system_time(const struct estimate *estimate,
                                                const struct run_cost *cost, double other_seconds)
{
    enum { TICKS_MS = 20 };
    double warm = other_seconds;
    double first_bytes = 0;
    for (size_t i = 0; i < cost->count; i++) {
        const struct stack_counts *counts = &estimate->counts[i];
        warm += counts->faulted * price_of(estimate, counts) + import_seconds(estimate, counts);
        first_bytes += counts->faulted - counts->refaulted;
    }
    const double spare = fmax(0, cost->system_seconds - cost->spinning_seconds - warm);
    const double cold = fmin(spare, first_bytes * estimate->prices.cold);
    return (struct correction){.scale =
                                   fmin(1, (1.5 * cost->system_seconds + TICKS_MS / 1e3) / warm),
                               .cold_price = cold > 0 ? cold / first_bytes : 0};
}

static double clearing_price(const struct byte_prices *prices)
{
    return prices->small / REUSED_PER_REFAULTED;
}

/* Returns the seconds of its surcharge for cold memory. */
static double price_stack(const struct estimate *estimate, struct correction correction,
                          const struct stack_counts *counts, struct stack_cost *stack)
{
    const struct byte_prices *prices = &estimate->prices;
    const double at_once = fmin(prices->cpus, counts->threads * prices->processes);
    const double price = price_of(estimate, counts) * correction.scale / at_once;
    stack->faulted_bytes = round(counts->faulted);
    stack->refaulted_bytes = counts->refaulted;
    stack->huge_share = counts->huge_share;
    stack->refault_seconds = counts->refaulted * price;
    const double cold = (counts->faulted - counts->refaulted) * correction.cold_price / at_once;
    stack->seconds = counts->faulted * price + cold +
                     import_seconds(estimate, counts) * correction.scale / prices->processes;
    /* The recycler has to clear each block itself, in the one thread that asks for it. */
    const double clearing = clearing_price(prices) / fmin(prices->cpus, prices->processes);
    stack->saving_seconds = counts->curable * fmax(0, price - clearing);
    return cold;
}

static void add_up(struct run_cost *cost)
{
    cost->explained_seconds = cost->call_seconds;
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count;
         stack++) {
        if (stack->is_startup) {
            cost->startup_seconds += stack->seconds;
        } else {
            cost->refault_seconds += stack->refault_seconds;
            cost->first_touch_seconds += stack->seconds - stack->refault_seconds;
            cost->saving_seconds += stack->saving_seconds;
        }
        cost->explained_seconds += stack->seconds;
    }
    cost->seconds = cost->refault_seconds + cost->first_touch_seconds + cost->call_seconds +
                    cost->startup_seconds + cost->unexplained_seconds;
}

/* Faults cannot have taken longer than the run. */
static void fit_into_run(struct run_cost *cost)
{
    const double scale = fmin(1, 0.95 * cost->run_seconds / cost->seconds);
    for (struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count; stack++) {
        stack->seconds *= scale;
        stack->refault_seconds *= scale;
        stack->saving_seconds *= scale;
    }
    double *parts[] = {
        &cost->refault_seconds,   &cost->first_touch_seconds, &cost->call_seconds,
        &cost->startup_seconds,   &cost->unexplained_seconds, &cost->seconds,
        &cost->explained_seconds, &cost->saving_seconds,      &cost->prefault_saving_seconds};
    for (size_t i = 0; i < LENGTH(parts); i++)
        *parts[i] *= scale;
}

static void allow_for_reads(struct estimate *estimate, const struct run_cost *cost)
{
    double faults = 0;
    for (size_t i = 0; i < cost->count; i++)
        faults += estimate->counts[i].read_first / estimate->prices.page;
    const double share = share_out(&estimate->faults_left, faults);
    for (size_t i = 0; i < cost->count; i++)
        estimate->counts[i].read_first *= share;
}

static void price_run(const struct plan *plan, size_t run, struct call_faults calls,
                      struct estimate *estimate, struct run_cost *cost)
{
    const struct byte_prices *prices = &estimate->prices;
    const double fault = prices->page * prices->small;
    hold_to_counts(estimate, cost, amount(plan, run, "peak_rss_mib") * 0x1p20);
    const double huge_repeats =
        calls.repeated_huge * share_out(&estimate->faults_left, calls.repeated_huge);
    const double counted = share_out(&estimate->faults_left, calls.repeated_small);
    const double repeats = calls.repeated_small * counted;
    allow_for_reads(estimate, cost);
    const double allowance = amount(plan, run + 1, "startup_faults");
    const double startup = allowance * share_out(&estimate->faults_left, allowance);
    /* Threads that race for a page lose their time together, so a repeat is half as dear. */
    const double repeat = fault / fmin(2, prices->cpus);
    const double shootdown = fmax(
        0, amount(plan, run + 1, "read_first_seconds_per_gib") / 0x1p30 * prices->page - repeat);
    const double in_reads =
        counted * (calls.read_first * repeat + calls.read_by_threads * shootdown);
    const double in_calls = in_reads + (repeats - counted * calls.read_first) * repeat +
                            huge_repeats * prices->huge_page * prices->huge / fmin(2, prices->cpus);
    const struct correction correction = correct_by_system_time(
        estimate, cost, in_calls + (startup + estimate->faults_left) * fault);
    double cold_seconds = 0;
    for (size_t i = 0; i < cost->count; i++) {
        const double cold =
            price_stack(estimate, correction, &estimate->counts[i], &cost->stacks[i]);
        cold_seconds += cost->stacks[i].is_startup ? 0 : cold;
    }
    cost->call_seconds = in_calls * correction.scale / prices->processes;
    /* On several nodes fix makes no prefault unless it is told to. */
    if (!(record_real(plan_machine(plan), "numa_nodes") > 1))
        cost->prefault_saving_seconds = in_reads * correction.scale / prices->processes;
    cost->startup_seconds = startup * fault * correction.scale / prices->processes;
    cost->unexplained_seconds =
        estimate->faults_left * fault * correction.scale / prices->processes;
    add_up(cost);
    cost->cold_share = cold_seconds > 0 ? cold_seconds / cost->first_touch_seconds : 0;
    fit_into_run(cost);
}

static bool is_of(const struct plan *plan, size_t index, const struct experiment *experiment)
{
    return index < plan->count && plan->cases[index].experiment == experiment;
}

/* A file may have lost its last lines. */
static bool is_whole(const struct plan *plan, size_t inventory)
{
    for (size_t i = inventory + 1; is_of(plan, i, &experiment_stack); i++)
        if (!(figure(plan, i, "faulted_bytes") >= amount(plan, i, "refaulted_bytes")))
            return false;
    return figure(plan, inventory, "small_seconds_per_gib") > 0;
}

struct run_cost run_cost_of(const struct plan *plan, size_t run, struct call_faults calls)
{
    struct run_cost cost = {.rank = NAN,
                            .host = record_text(plan_machine(plan), "host"),
                            .run_seconds = figure(plan, run, "seconds"),
                            .system_seconds = figure(plan, run, "system_seconds"),
                            .faults = figure(plan, run, "faults"),
                            .seconds = NAN};
    const size_t inventory = run + 1;
    if (!is_of(plan, inventory, &experiment_inventory))
        return cost;
    cost.is_damaged = !is_whole(plan, inventory) || !(cost.run_seconds > 0);
    if (cost.is_damaged)
        return cost;
    const struct plan_case *item = &plan->cases[inventory];
    cost.is_priced = true;
    cost.rank = record_real(item->axes, "rank");
    cost.host = record_text(item->axes, "host");
    cost.spinning_seconds = fmin(cost.system_seconds, amount(plan, inventory, "yield_seconds"));
    cost.in_workers = figure(plan, inventory, "in_workers") > 0;
    cost.sampled = figure(plan, inventory, "sampled") > 0;
    cost.unobserved = !(figure(plan, inventory, "observers") > 0);
    cost.partly_observed = figure(plan, inventory, "abstainers") > 0;
    cost.unresolved = json_string_value(record_get(item->facts, "unresolved"));
    cost.unseen_routines = record_get(item->facts, "unseen_routines");
    while (is_of(plan, inventory + 1 + cost.count, &experiment_stack))
        cost.count++;
    cost.stacks = heap_array(cost.count, sizeof *cost.stacks);
    struct estimate estimate = {.prices = byte_prices_of(plan, inventory),
                                .counts = heap_array(cost.count, sizeof *estimate.counts),
                                .faults_left = fmax(0, cost.faults)};
    for (size_t i = 0; i < cost.count; i++)
        read_stack(plan, inventory + 1 + i, &cost.stacks[i], &estimate.counts[i]);
    price_run(plan, run, calls, &estimate, &cost);
    free(estimate.counts);
    return cost;
}
