#include "program/trace/cost.h"

#include "base/text.h"
#include "inside/shared/site_ledger.h"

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
    double faulted, refaulted, curable, stranded, later, pending, import_faults;
    double huge_share, threads;
    double read_first; /* Bytes that were read before they were written, and so faulted twice. */
};

bool stack_is(const struct stack_cost *stack, const char *kind)
{
    return strcmp(stack->sample->kind, kind) == 0;
}

static struct byte_prices byte_prices_of(const struct traced_run *run)
{
    struct byte_prices prices = {
        .page = fmax(4096, run->page_bytes),
        .small = run->small_seconds_per_gib / 0x1p30,
        .cpus = fmax(1, run->cpus),
        .processes = fmax(1, run->process_concurrency),
    };
    /* The price of cold memory cannot be measured at will; this is the most that is assumed. */
    prices.cold = run->free_page_reporting ? prices.small : 0;
    prices.huge_page = fmax(prices.page, run->thp_bytes);
    /* Where they were too few to measure, clearing is taken for an eighth of the small price. */
    const double huge = run->huge_seconds_per_gib / 0x1p30;
    prices.huge = huge >= 0 ? huge : prices.small / 8;
    return prices;
}

/* An import is met before any of the user's own code, or a BLAS maps a buffer that it keeps. */
static bool is_startup(const struct call_stack *stack, const struct stack_counts *counts)
{
    for (size_t i = 0; i < stack->depth && !stack->frames[i]->own; i++)
        if (text_starts(stack->frames[i]->file, IMPORT_MACHINERY))
            return true;
    const char *object = stack->depth ? strrchr(stack->frames[0]->object, '/') : NULL;
    return object && (strstr(object, "blas") || strstr(object, "blis") || strstr(object, "mkl")) &&
           !stack->frames[0]->own && counts->refaulted < counts->faulted / 2;
}

static void read_stack(const struct stack_sample *sample, const struct burst *sum, bool has_end,
                       struct stack_cost *stack, struct stack_counts *counts)
{
    *counts = (struct stack_counts){
        .faulted = sum->faulted_bytes,
        .pending = has_end ? fmax(0, sample->pending_bytes) : 0,
        .import_faults = sum->import_faults,
        .huge_share = fmin(1, fmax(0, sample->huge_share)),
        .threads = fmax(1, sample->faulting_threads),
    };
    *stack = (struct stack_cost){.sample = sample, .blocks = sum->blocks};
    /* The count has the faults of the whole process, and only zeros are often read. */
    if (text_among(sample->kind, "calloc mmap") || fabs(sample->faults_per_page - 2) < 0.25)
        counts->read_first = fmin(1, fmax(0, sample->faults_per_page - 1)) * counts->faulted *
                             (1 - counts->huge_share);
    counts->refaulted = fmin(counts->faulted, sum->refaulted_bytes);
    counts->stranded = fmin(counts->faulted - counts->refaulted, sum->stranded_bytes);
    counts->curable = fmin(counts->refaulted, sum->curable_bytes) +
                      (stack_is(stack, "aligned") ? counts->stranded : 0);
    counts->later = fmax(0, fmin(counts->faulted, sum->later_bytes) -
                                (stack_is(stack, "aligned") ? counts->stranded : 0));
    stack->is_startup = (stack_is(stack, "file") ||
                         counts->faulted + counts->pending + counts->import_faults > 0) &&
                        is_startup(sample->stack, counts);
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
 * whole, says how much of the surcharge for cold memory can have been paid, and leaves `room` for
 * faults to have been that many times dearer than their price.
 */
struct correction {
    double scale, cold_price, room;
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
                               .cold_price = cold > 0 ? cold / first_bytes : 0,
                               .room = 1 + spare / warm};
}

/* Returns the seconds of its surcharge for cold memory. */
static double price_stack(const struct estimate *estimate, struct correction correction,
                          size_t index, struct run_cost *cost)
{
    const struct stack_counts *counts = &estimate->counts[index];
    struct stack_cost *stack = &cost->stacks[index];
    const struct byte_prices *prices = &estimate->prices;
    const double at_once = fmin(prices->cpus, counts->threads * prices->processes);
    const double price = price_of(estimate, counts) * correction.scale / at_once;
    stack->faulted_bytes = round(counts->faulted);
    stack->refaulted_bytes = round(counts->refaulted);
    stack->read_share = counts->read_first / fmax(1, counts->faulted);
    stack->huge_share = counts->huge_share;
    stack->refault_seconds = counts->refaulted * price;
    const double cold = (counts->faulted - counts->refaulted) * correction.cold_price / at_once;
    stack->seconds = counts->faulted * price + cold +
                     import_seconds(estimate, counts) * correction.scale / prices->processes;
    stack->stranded_seconds = counts->stranded * price;
    const double alone = fmin(prices->cpus, prices->processes);
    if (!stack->is_startup)
        saving_add(cost, stack, counts->curable, counts->later,
                   (struct cure_prices){price, correction.room, prices->small / alone,
                                        prices->huge / alone});
    return cold;
}

/* Waits count only where the program has mapped a large file, and go to those by their sizes. */
static void charge_files(struct run_cost *cost, struct period period)
{
    const struct traced_run *run = cost->run;
    double mapped = run->watched ? 0 : (double)INFINITY;
    for (size_t i = 0; i < run->burst_count; i++)
        if (stack_is(&cost->stacks[run->bursts[i].sample], "file"))
            mapped = fmin(mapped, run->bursts[i].from);
    const double seconds =
        period_counts(run, (struct period){fmax(mapped, period.from), period.to, period.region})
            .file_seconds;
    double bytes = 0;
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count; stack++)
        bytes +=
            stack_is(stack, "file") && !stack->is_startup ? fmax(0, stack->sample->bytes_max) : 0;
    cost->file_seconds = bytes > 0 || cost->run->watched ? fmax(0, seconds) : 0;
    for (struct stack_cost *stack = cost->stacks; bytes > 0 && stack < cost->stacks + cost->count;
         stack++)
        if (stack_is(stack, "file") && !stack->is_startup)
            stack->seconds = cost->file_seconds * fmax(0, stack->sample->bytes_max) / bytes;
}

static void add_up(struct run_cost *cost)
{
    cost->explained_seconds = cost->call_seconds;
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count;
         stack++) {
        if (stack->is_startup) {
            cost->startup_seconds += stack->seconds;
        } else if (!stack_is(stack, "file")) {
            cost->refault_seconds += stack->refault_seconds;
            cost->first_touch_seconds += stack->seconds - stack->refault_seconds;
            cost->stranded_seconds += stack->stranded_seconds;
            cost->faulted_bytes += stack->faulted_bytes;
            cost->refaulted_bytes += stack->refaulted_bytes;
        }
        cost->explained_seconds += stack->seconds;
    }
    cost->seconds = cost->refault_seconds + cost->first_touch_seconds + cost->call_seconds +
                    cost->file_seconds + cost->startup_seconds + cost->unexplained_seconds;
}

/* Faults cannot have taken longer than the run. */
static void fit_into_run(struct run_cost *cost)
{
    const double most = 0.95 * cost->run_seconds;
    const double scale = fmin(1, most / cost->seconds);
    for (struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count; stack++) {
        stack->seconds *= scale;
        stack->refault_seconds *= scale;
        stack->stranded_seconds *= scale;
        stack->saving_seconds *= scale;
    }
    double *parts[] = {
        &cost->refault_seconds,   &cost->first_touch_seconds, &cost->call_seconds,
        &cost->file_seconds,      &cost->startup_seconds,     &cost->unexplained_seconds,
        &cost->seconds,           &cost->explained_seconds,   &cost->stranded_seconds,
        &cost->recycling_seconds, &cost->curable_seconds,     &cost->saving.middle,
        &cost->saving.low};
    for (size_t i = 0; i < LENGTH(parts); i++)
        *parts[i] *= scale;
    cost->saving.high = fmin(cost->saving.high, most);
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

/* The first program starts as the run does, and any others at any time. */
static double startup_allowance(const struct traced_run *run, struct period period)
{
    const double all = fmax(0, run->startup_faults - fmax(0, run->own_faults));
    const double of_first = all / fmax(1, run->programs);
    return (period.from > 0 || period.region ? 0 : of_first) +
           (all - of_first) * period_share(run, period);
}

static void price_run(struct period period, const struct tick *counts, struct estimate *estimate,
                      struct run_cost *cost)
{
    const struct traced_run *run = cost->run;
    const struct call_faults calls = call_faults_of(run, period_share(run, period));
    const struct byte_prices *prices = &estimate->prices;
    const double fault = prices->page * prices->small;
    hold_to_counts(estimate, cost, fmax(0, counts->peak_bytes));
    const double huge_repeats =
        calls.repeated_huge * share_out(&estimate->faults_left, calls.repeated_huge);
    const double counted = share_out(&estimate->faults_left, calls.repeated_small);
    const double repeats = calls.repeated_small * counted;
    allow_for_reads(estimate, cost);
    const double allowance = startup_allowance(run, period);
    const double startup = allowance * share_out(&estimate->faults_left, allowance);
    /* Threads that race for a page lose their time together, so a repeat is half as dear. */
    const double repeat = fault / fmin(2, prices->cpus);
    const double shootdown =
        fmax(0, run->read_first_seconds_per_gib / 0x1p30 * prices->page - repeat);
    const double in_reads =
        counted * (calls.read_first * repeat + calls.read_by_threads * shootdown);
    const double in_calls = in_reads + (repeats - counted * calls.read_first) * repeat +
                            huge_repeats * prices->huge_page * prices->huge / fmin(2, prices->cpus);
    const struct correction correction = correct_by_system_time(
        estimate, cost, in_calls + (startup + estimate->faults_left) * fault);
    double cold_seconds = 0;
    for (size_t i = 0; i < cost->count; i++) {
        const double cold = price_stack(estimate, correction, i, cost);
        cold_seconds += cost->stacks[i].is_startup ? 0 : cold;
    }
    cost->call_seconds = in_calls * correction.scale / prices->processes;
    const double prefaulted =
        run_is_on_one_node(run) ? in_reads * correction.scale / prices->processes : 0;
    cost->saving.middle += prefaulted;
    cost->saving.low += prefaulted / 2;
    cost->saving.high += prefaulted * 2;
    cost->startup_seconds = startup * fault * correction.scale / prices->processes;
    cost->unexplained_seconds =
        estimate->faults_left * fault * correction.scale / prices->processes;
    charge_files(cost, period);
    add_up(cost);
    cost->cold_share = cold_seconds > 0 ? cold_seconds / cost->first_touch_seconds : 0;
    fit_into_run(cost);
}

struct run_cost run_cost_of(const struct traced_run *run, struct period period)
{
    const struct tick counts = period_counts(run, period);
    const double share = period_share(run, period);
    struct run_cost cost = {.run = run,
                            .stacks = heap_array(run->sample_count, sizeof *cost.stacks),
                            .run_seconds = counts.seconds,
                            .busy_seconds = counts.busy_seconds,
                            .system_seconds = counts.system_seconds,
                            .faults = counts.faults - round(share * fmax(0, run->own_faults)),
                            .major_faults = counts.major_faults,
                            .is_priced = run->small_seconds_per_gib > 0 && !run->damaged};
    if (!cost.is_priced) {
        cost.seconds = cost.faulted_bytes = cost.refaulted_bytes = cost.file_seconds = NAN;
        return cost;
    }
    cost.spinning_seconds = fmin(cost.system_seconds, fmax(0, run->yield_seconds) * counts.seconds /
                                                          run_last_tick(run)->seconds);
    cost.count = run->sample_count;
    struct estimate estimate = {.prices = byte_prices_of(run),
                                .counts = heap_array(cost.count, sizeof *estimate.counts),
                                .faults_left = fmax(0, cost.faults)};
    struct burst *sums = period_bursts(run, period);
    /* The seconds of a region are those of all its processes together. */
    if (period.region)
        estimate.prices.processes = 1;
    const bool has_end = !period.region && period.to >= run_last_tick(run)->seconds;
    for (size_t i = 0; i < cost.count; i++)
        read_stack(&run->samples[i], &sums[i], has_end, &cost.stacks[i], &estimate.counts[i]);
    price_run(period, &counts, &estimate, &cost);
    free(sums);
    free(estimate.counts);
    return cost;
}
