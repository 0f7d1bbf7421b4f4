#include "program/trace/bill.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "inside/shared/site_ledger.h"
#include "inside/shared/thresholds.h"
#include "program/profile/profile.h"

#include <stdlib.h>
#include <string.h>

/* Prices are seconds for a byte. */
struct tariff {
    double page, huge_page;
    double small, huge, cold;
    double cpus, processes;
};

/* A charge as it was recorded, before it is held to the kernel's own counts. */
struct claim {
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

static struct tariff tariff_of(const struct plan *plan, size_t inventory)
{
    const json_t *machine = plan_machine(plan);
    struct tariff tariff = {
        .page = fmax(4096, record_real(machine, "page_bytes")),
        .small = amount(plan, inventory, "small_seconds_per_gib") / 0x1p30,
        .cpus =
            fmax(1, fmin(record_real(machine, "cpus_usable"), record_real(machine, "cpu_quota"))),
        .processes = fmax(1, figure(plan, inventory, "process_concurrency")),
    };
    /* The price of cold memory cannot be measured at will; this is the most that is assumed. */
    tariff.cold = record_flag(machine, "free_page_reporting") ? tariff.small : 0;
    tariff.huge_page = fmax(tariff.page, record_real(machine, "thp_bytes"));
    /* Where they were too few to measure, clearing is taken for an eighth of the small price. */
    const double huge = figure(plan, inventory, "huge_seconds_per_gib") / 0x1p30;
    tariff.huge = huge >= 0 ? huge : tariff.small / 8;
    return tariff;
}

/* An import is met before any of the user's own code, or a BLAS maps a buffer that it keeps. */
static bool is_startup(const json_t *frames, const struct claim *claim)
{
    for (size_t i = 0;
         i < json_array_size(frames) && !record_flag(json_array_get(frames, i), "own"); i++)
        if (text_starts(record_text(json_array_get(frames, i), "file"), IMPORT_MACHINERY))
            return true;
    const char *object = strrchr(record_text(json_array_get(frames, 0), "object"), '/');
    return object && (strstr(object, "blas") || strstr(object, "blis") || strstr(object, "mkl")) &&
           !record_flag(json_array_get(frames, 0), "own") && claim->refaulted < claim->faulted / 2;
}

static void read_stack(const struct plan *plan, size_t index, struct charge *charge,
                       struct claim *claim)
{
    const json_t *axes = plan->cases[index].axes;
    *claim = (struct claim){
        .faulted = amount(plan, index, "faulted_bytes"),
        .pending = amount(plan, index, "pending_bytes"),
        .import_faults = amount(plan, index, "import_faults"),
        .huge_share = fmin(1, amount(plan, index, "huge_share")),
        .threads = fmax(1, figure(plan, index, "faulting_threads")),
        .zeroed = record_is(axes, "kind", "calloc"),
    };
    if (claim->zeroed || record_is(axes, "kind", "mmap"))
        claim->read_first = fmin(1, fmax(0, figure(plan, index, "faults_per_page") - 1)) *
                            claim->faulted * (1 - claim->huge_share);
    claim->refaulted = fmin(claim->faulted, amount(plan, index, "refaulted_bytes"));
    claim->curable = fmin(claim->refaulted, amount(plan, index, "curable_bytes"));
    *charge = (struct charge){
        .frames = record_get(axes, "frames"),
        .row_ids = record_get(axes, "row_ids"),
        .is_call = record_is(axes, "kind", "call"),
        .is_mapping = record_is(axes, "kind", "mmap"),
        .is_startup = is_startup(record_get(axes, "frames"), claim),
        .blocks = amount(plan, index, "blocks"),
        .bytes_min = figure(plan, index, "bytes_min"),
        .bytes_max = figure(plan, index, "bytes_max"),
    };
    if (!charge->is_startup)
        claim->import_faults = 0;
}

static double faults_for(const struct tariff *tariff, double bytes, double huge_share)
{
    return bytes * ((1 - huge_share) / tariff->page + huge_share / tariff->huge_page);
}

/* `wanted` of the faults that are `left`, as far as they go; returns the share that was got. */
static double share_out(double *left, double wanted)
{
    const double got = fmin(*left, wanted);
    *left -= got;
    return wanted > 0 ? got / wanted : 1;
}

struct books {
    struct tariff tariff;
    struct claim *claims;
    double faults_left;
    double small_scale; /* Below 1 where one fault brings in several small pages. */
    double import_scale;
};

/* Blocks that nobody saw the end of get the faults that are left, within the peak of memory. */
static void settle_pending(struct books *books, struct bill *bill, double peak_bytes)
{
    const struct tariff *tariff = &books->tariff;
    double pending = 0;
    double settled = 0;
    for (size_t i = 0; i < bill->count; i++) {
        pending += books->claims[i].pending;
        settled += books->claims[i].faulted;
    }
    const double bytes = fmin(pending, fmin(peak_bytes, books->faults_left * tariff->huge_page));
    const double small_bytes = fmin(bytes, books->faults_left * tariff->page);
    /* Without huge pages, what was not faulted was not used. */
    const double used = small_bytes >= bytes / 2 ? small_bytes : bytes;
    share_out(&books->faults_left, small_bytes / tariff->page);
    bill->unsettled = used > 0.05 * settled && used > 0x1p22;
    for (size_t i = 0; used > 0 && i < bill->count; i++) {
        struct claim *claim = &books->claims[i];
        const double more = used * claim->pending / pending;
        if (more > 0)
            claim->huge_share =
                (claim->faulted * claim->huge_share + more * (1 - small_bytes / used)) /
                (claim->faulted + more);
        claim->faulted += more;
    }
}

/* Of a byte. A fault that only maps the zero page costs about half as much. */
static double price_of(const struct books *books, const struct claim *claim)
{
    const struct tariff *tariff = &books->tariff;
    const double small =
        fmax(tariff->small * books->small_scale, fmin(tariff->small, tariff->huge));
    const double reads = claim->read_first > 0 ? claim->read_first / claim->faulted : 0;
    return (1 - claim->huge_share + reads / 2) * small + claim->huge_share * tariff->huge;
}

static double import_seconds(const struct books *books, const struct claim *claim)
{
    return claim->import_faults * books->import_scale * books->tariff.page * books->tariff.small;
}

/* Sites cannot have taken more faults than the kernel counted. */
static void hold_to_counts(struct books *books, struct bill *bill, double peak_bytes)
{
    double small = 0;
    double huge = 0;
    double imports = 0;
    double imported_blocks = 0;
    for (size_t i = 0; i < bill->count; i++) {
        const struct claim *claim = &books->claims[i];
        small += faults_for(&books->tariff, claim->faulted * (1 - claim->huge_share), 0);
        huge += faults_for(&books->tariff, claim->faulted * claim->huge_share, 1);
        imports += claim->import_faults;
        if (claim->import_faults > 0 || bill->charges[i].is_startup)
            imported_blocks += faults_for(&books->tariff, claim->faulted, claim->huge_share);
    }
    share_out(&books->faults_left, huge);
    books->small_scale = share_out(&books->faults_left, small);
    /* The stretches of an import include the faults of its blocks. */
    const double beyond_blocks = fmax(0, imports - imported_blocks);
    books->import_scale =
        imports > 0 ? share_out(&books->faults_left, beyond_blocks) * beyond_blocks / imports : 0;
    settle_pending(books, bill, peak_bytes);
}

/*
 * System time is no estimate, since idle threads spin in it, but it is a bound. It limits the
 * whole, and says how much of the surcharge for cold memory can have been paid.
 */
struct correction {
    double scale, cold_price;
};

static struct correction correct_by_system_time(const struct books *books, const struct bill *bill,
                                                double other_seconds)
{
    enum { TICKS_MS = 20 };
    double warm = other_seconds;
    double first_bytes = 0;
    for (size_t i = 0; i < bill->count; i++) {
        const struct claim *claim = &books->claims[i];
        warm += claim->faulted * price_of(books, claim) + import_seconds(books, claim);
        first_bytes += claim->faulted - claim->refaulted;
    }
    const double spare = fmax(0, bill->system_seconds - bill->spinning_seconds - warm);
    const double cold = fmin(spare, first_bytes * books->tariff.cold);
    return (struct correction){.scale =
                                   fmin(1, (1.5 * bill->system_seconds + TICKS_MS / 1e3) / warm),
                               .cold_price = cold > 0 ? cold / first_bytes : 0};
}

static double clearing_price(const struct tariff *tariff)
{
    return tariff->small / REUSED_PER_REFAULTED;
}

/* Returns the seconds of its surcharge for cold memory. */
static double price_charge(const struct books *books, struct correction correction,
                           const struct claim *claim, struct charge *charge)
{
    const struct tariff *tariff = &books->tariff;
    const double at_once = fmin(tariff->cpus, claim->threads * tariff->processes);
    const double price = price_of(books, claim) * correction.scale / at_once;
    charge->faulted_bytes = round(claim->faulted);
    charge->refaulted_bytes = claim->refaulted;
    charge->huge_share = claim->huge_share;
    charge->refault_seconds = claim->refaulted * price;
    const double cold = (claim->faulted - claim->refaulted) * correction.cold_price / at_once;
    charge->seconds = claim->faulted * price + cold +
                      import_seconds(books, claim) * correction.scale / tariff->processes;
    /* The recycler has to clear each block itself, in the one thread that asks for it. */
    const double clearing = clearing_price(tariff) / fmin(tariff->cpus, tariff->processes);
    charge->saving_seconds = claim->curable * fmax(0, price - clearing);
    return cold;
}

/*
 * The recycler takes blocks from the heap only if that refaults enough, and must then clear those
 * that the heap would have reused for nothing as well.
 */
static void allow_for_the_heap(const struct books *books, double reused_bytes, struct bill *bill)
{
    double refaulted = 0;
    double saving = 0;
    for (size_t i = 0; i < bill->count; i++) {
        if (bill->charges[i].bytes_max < ALWAYS_MAPPED_BYTES && !bill->charges[i].is_startup) {
            refaulted += books->claims[i].curable * (1 - books->claims[i].huge_share);
            saving += bill->charges[i].saving_seconds;
        }
    }
    const bool is_changed = refaulted - reused_bytes / REUSED_PER_REFAULTED > HEAP_REFAULT_BYTES;
    const double cost = reused_bytes * clearing_price(&books->tariff) / books->tariff.processes;
    const double share = is_changed && saving > cost ? 1 - cost / saving : 0;
    for (size_t i = 0; i < bill->count; i++)
        if (bill->charges[i].bytes_max < ALWAYS_MAPPED_BYTES)
            bill->charges[i].saving_seconds *= share;
}

static void add_up(struct bill *bill)
{
    bill->explained_seconds = bill->call_seconds;
    for (const struct charge *charge = bill->charges; charge < bill->charges + bill->count;
         charge++) {
        if (charge->is_startup) {
            bill->startup_seconds += charge->seconds;
        } else {
            bill->refault_seconds += charge->refault_seconds;
            bill->first_touch_seconds += charge->seconds - charge->refault_seconds;
            bill->saving_seconds += charge->saving_seconds;
        }
        bill->explained_seconds += charge->seconds;
    }
    bill->seconds = bill->refault_seconds + bill->first_touch_seconds + bill->call_seconds +
                    bill->startup_seconds + bill->unexplained_seconds;
}

/* Faults cannot have taken longer than the run. */
static void fit_into_run(struct bill *bill)
{
    const double scale = fmin(1, 0.95 * bill->run_seconds / bill->seconds);
    for (struct charge *charge = bill->charges; charge < bill->charges + bill->count; charge++) {
        charge->seconds *= scale;
        charge->refault_seconds *= scale;
        charge->saving_seconds *= scale;
    }
    double *parts[] = {
        &bill->refault_seconds,   &bill->first_touch_seconds, &bill->call_seconds,
        &bill->startup_seconds,   &bill->unexplained_seconds, &bill->seconds,
        &bill->explained_seconds, &bill->saving_seconds,      &bill->prefault_saving_seconds};
    for (size_t i = 0; i < LENGTH(parts); i++)
        *parts[i] *= scale;
}

static void allow_for_reads(struct books *books, const struct bill *bill)
{
    double faults = 0;
    for (size_t i = 0; i < bill->count; i++)
        faults += books->claims[i].read_first / books->tariff.page;
    const double share = share_out(&books->faults_left, faults);
    for (size_t i = 0; i < bill->count; i++)
        books->claims[i].read_first *= share;
}

static void price_run(const struct plan *plan, size_t run, struct call_faults calls,
                      struct books *books, struct bill *bill)
{
    const struct tariff *tariff = &books->tariff;
    const double fault = tariff->page * tariff->small;
    hold_to_counts(books, bill, amount(plan, run, "peak_rss_mib") * 0x1p20);
    const double huge_repeats =
        calls.repeated_huge * share_out(&books->faults_left, calls.repeated_huge);
    const double counted = share_out(&books->faults_left, calls.repeated_small);
    const double repeats = calls.repeated_small * counted;
    allow_for_reads(books, bill);
    const double allowance = amount(plan, run + 1, "startup_faults");
    const double startup = allowance * share_out(&books->faults_left, allowance);
    /* Threads that race for a page lose their time together, so a repeat is half as dear. */
    const double repeat = fault / fmin(2, tariff->cpus);
    const double shootdown = fmax(
        0, amount(plan, run + 1, "read_first_seconds_per_gib") / 0x1p30 * tariff->page - repeat);
    const double in_reads =
        counted * (calls.read_first * repeat + calls.read_by_threads * shootdown);
    const double in_calls = in_reads + (repeats - counted * calls.read_first) * repeat +
                            huge_repeats * tariff->huge_page * tariff->huge / fmin(2, tariff->cpus);
    const struct correction correction =
        correct_by_system_time(books, bill, in_calls + (startup + books->faults_left) * fault);
    double cold_seconds = 0;
    for (size_t i = 0; i < bill->count; i++) {
        const double cold = price_charge(books, correction, &books->claims[i], &bill->charges[i]);
        cold_seconds += bill->charges[i].is_startup ? 0 : cold;
    }
    allow_for_the_heap(books, amount(plan, run + 1, "reused_bytes"), bill);
    bill->call_seconds = in_calls * correction.scale / tariff->processes;
    /* On several nodes it makes no prefault unless it is told to. */
    if (!(record_real(plan_machine(plan), "numa_nodes") > 1))
        bill->prefault_saving_seconds = in_reads * correction.scale / tariff->processes;
    bill->startup_seconds = startup * fault * correction.scale / tariff->processes;
    bill->unexplained_seconds = books->faults_left * fault * correction.scale / tariff->processes;
    add_up(bill);
    bill->cold_share = cold_seconds > 0 ? cold_seconds / bill->first_touch_seconds : 0;
    fit_into_run(bill);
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

struct bill bill_of(const struct plan *plan, size_t run, struct call_faults calls)
{
    struct bill bill = {.rank = NAN,
                        .host = record_text(plan_machine(plan), "host"),
                        .run_seconds = figure(plan, run, "seconds"),
                        .system_seconds = figure(plan, run, "system_seconds"),
                        .faults = figure(plan, run, "faults"),
                        .seconds = NAN};
    const size_t inventory = run + 1;
    if (!is_of(plan, inventory, &experiment_inventory))
        return bill;
    bill.is_damaged = !is_whole(plan, inventory) || !(bill.run_seconds > 0);
    if (bill.is_damaged)
        return bill;
    const struct plan_case *item = &plan->cases[inventory];
    bill.is_priced = true;
    bill.rank = record_real(item->axes, "rank");
    bill.host = record_text(item->axes, "host");
    bill.spinning_seconds = fmin(bill.system_seconds, amount(plan, inventory, "yield_seconds"));
    bill.in_workers = figure(plan, inventory, "in_workers") > 0;
    bill.sampled = figure(plan, inventory, "sampled") > 0;
    bill.unobserved = !(figure(plan, inventory, "observers") > 0);
    bill.partly_observed = figure(plan, inventory, "abstainers") > 0;
    bill.unresolved = json_string_value(record_get(item->facts, "unresolved"));
    bill.unseen_routines = record_get(item->facts, "unseen_routines");
    while (is_of(plan, inventory + 1 + bill.count, &experiment_stack))
        bill.count++;
    bill.charges = heap_array(bill.count, sizeof *bill.charges);
    struct books books = {.tariff = tariff_of(plan, inventory),
                          .claims = heap_array(bill.count, sizeof *books.claims),
                          .faults_left = fmax(0, bill.faults)};
    for (size_t i = 0; i < bill.count; i++)
        read_stack(plan, inventory + 1 + i, &bill.charges[i], &books.claims[i]);
    price_run(plan, run, calls, &books, &bill);
    free(books.claims);
    return bill;
}
