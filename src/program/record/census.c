#include "program/record/record.h"

#include "base/bare/clock.h"
#include "base/heap.h"

#include <math.h>
#include <stdlib.h>

enum { PROCESSES_MOST = 1024, TICKS_TO_DOUBLE = 32, CENSUS_ONE_PART_IN = 100 };
#define INTERVAL_LEAST 0.03
#define INTERVAL_MOST 1.0
/* The kernel tells times in such steps. */
#define CPU_STEP_SECONDS 0.01
/* About what a minor fault takes. */
#define MINOR_FAULT_SECONDS 1e-6

struct known_process {
    double start_seconds; /* Since the boot. With its id, this tells it from a later one. */
    struct process_counts first, own;
};

static void add_counts(struct process_counts *sum, const struct process_counts *more, double times)
{
    sum->faults += times * more->faults;
    sum->major_faults += times * more->major_faults;
    sum->user_seconds += times * more->user_seconds;
    sum->system_seconds += times * more->system_seconds;
}

static void raise_counts(struct process_counts *counts, const struct process_counts *least)
{
    counts->faults = fmax(counts->faults, least->faults);
    counts->major_faults = fmax(counts->major_faults, least->major_faults);
    counts->user_seconds = fmax(counts->user_seconds, least->user_seconds);
    counts->system_seconds = fmax(counts->system_seconds, least->system_seconds);
}

static struct process_counts counts_in_run(const struct known_process *known)
{
    struct process_counts counts = known->own;
    add_counts(&counts, &known->first, -1);
    return counts;
}

/* Of too many, the one with the fewest faults that has ended gives way. */
static size_t new_place(struct census *census)
{
    struct traced_run *run = census->run;
    if (run->process_count < PROCESSES_MOST) {
        census->known = heap_grow(census->known, run->process_count, sizeof *census->known);
        APPEND_TO(run->processes, run->process_count, (struct traced_process){0});
        return run->process_count - 1;
    }
    size_t least = 0;
    for (size_t i = 1; i < run->process_count; i++)
        if (run->tick_count && run->processes[i].end_seconds < run_last_tick(run)->seconds &&
            (!least || run->processes[i].faults < run->processes[least].faults))
            least = i;
    const struct process_counts counts = counts_in_run(&census->known[least]);
    add_counts(&census->evicted, &counts, least != 0);
    return least ? least : SIZE_MAX;
}

static void note_process(struct census *census, const struct process *process, double seconds)
{
    struct traced_run *run = census->run;
    size_t place = 0;
    while (place < run->process_count &&
           (run->processes[place].pid != process->id ||
            census->known[place].start_seconds != process->start_seconds))
        place++;
    if (place == run->process_count) {
        if ((place = new_place(census)) == SIZE_MAX)
            return;
        census->known[place] = (struct known_process){.start_seconds = process->start_seconds};
        if (!census->keeper && !census->has_begun)
            census->known[place].first = process->own;
        run->processes[place] = (struct traced_process){
            .pid = process->id,
            .parent = process->id == census->root ? (double)NAN : (double)process->parent,
            .start_seconds =
                census->keeper ? fmin(seconds, fmax(0, process->start_seconds - census->root_start))
                               : seconds,
            .faulted_bytes = NAN,
            .refaulted_bytes = NAN};
    }
    struct traced_process *row = &run->processes[place];
    census->known[place].own = process->own;
    row->name = profile_text(census->profile, process->name);
    row->end_seconds = seconds;
    row->peak_bytes = fmax(row->peak_bytes, process->resident_bytes);
}

/* The first process gets whatever was too brief to be seen, so that the rows add up. */
static void share_out(const struct census *census, const struct process_counts *total)
{
    struct process_counts rest = *total;
    add_counts(&rest, &census->evicted, -1);
    for (size_t i = census->run->process_count; i-- > 0;) {
        const struct process_counts counts = i ? counts_in_run(&census->known[i]) : rest;
        struct traced_process *row = &census->run->processes[i];
        row->faults = fmax(0, counts.faults);
        row->user_seconds = fmax(0, counts.user_seconds);
        row->system_seconds = fmax(0, counts.system_seconds);
        add_counts(&rest, &counts, -1);
    }
}

/* A first thread that computes, and hardly faults, may be what the run waits for. */
static void look_for_bystander(const struct census *census, const struct tick *tick)
{
    struct traced_run *run = census->run;
    size_t most = 0;
    for (size_t i = 1; i < run->process_count; i++)
        most = run->processes[i].faults > run->processes[most].faults ? i : most;
    const size_t places[] = {0, most};
    double share = NAN;
    for (size_t i = 0; i < (most ? 2U : 1U); i++) {
        struct process thread;
        if (process_read_first_thread((pid_t)run->processes[places[i]].pid, &thread))
            share = fmax(share, thread.own.faults < tick->faults / 4
                                    ? thread.own.user_seconds / tick->seconds
                                    : 0);
    }
    run->bystander_share = isnan(share) ? run->bystander_share : fmin(1, share);
}

static struct tick next_tick(struct census *census, double seconds, struct process_counts *total)
{
    const struct tick last =
        census->run->tick_count ? *run_last_tick(census->run) : (struct tick){0};
    raise_counts(total, &(struct process_counts){last.faults, last.major_faults, last.user_seconds,
                                                 last.system_seconds});
    const double passed = seconds - last.seconds;
    const double user = total->user_seconds - last.user_seconds;
    const double ran = user + total->system_seconds - last.system_seconds + census->unspent_seconds;
    const double majors = total->major_faults - last.major_faults;
    const double waited = passed - user - (total->faults - last.faults) * MINOR_FAULT_SECONDS;
    census->unspent_seconds = fmin(2 * CPU_STEP_SECONDS, fmax(0, ran - passed));
    return (struct tick){.seconds = seconds,
                         .faults = total->faults,
                         .major_faults = total->major_faults,
                         .user_seconds = total->user_seconds,
                         .system_seconds = total->system_seconds,
                         .busy_seconds = last.busy_seconds + fmin(passed, ran),
                         .file_seconds = last.file_seconds +
                                         fmin(fmax(0, waited), majors * MAJOR_FAULT_SECONDS_MOST),
                         .peak_bytes = last.peak_bytes};
}

/*
 * A process that is waited for hands its counts on to its parent. One whose parent ignores it takes
 * them along, and counts with what was last seen of it, or with what it told.
 */
bool census_take(struct census *census, double seconds, const struct rusage *reaped,
                 struct tick *tick)
{
    const int64_t start_ns = clock_ns();
    struct process root;
    const bool root_lives = process_read(census->root, &root) &&
                            (!census->has_begun || root.start_seconds == census->root_start);
    census->root_start = root_lives ? root.start_seconds : census->root_start;
    const struct family family = census->keeper || root_lives
                                     ? family_of(census->keeper ? census->keeper : census->root)
                                     : (struct family){0};
    struct process_counts total = {(double)(reaped->ru_minflt + reaped->ru_majflt),
                                   (double)reaped->ru_majflt, timeval_seconds(reaped->ru_utime),
                                   timeval_seconds(reaped->ru_stime)};
    double resident = 0;
    double largest = (double)reaped->ru_maxrss * 1024;
    if (!root_lives && !census->has_begun)
        note_process(census, &(struct process){.id = census->root}, seconds);
    for (size_t i = !root_lives; i <= family.count; i++) {
        const struct process *one = i ? &family.members[i - 1] : &root;
        if ((i && one->id == census->root) || one->id == census->ignored ||
            one->start_seconds < census->root_start)
            continue;
        note_process(census, one, seconds);
        add_counts(&total, &one->own, 1);
        add_counts(&total, &one->reaped, 1);
        resident += one->resident_bytes;
        largest = fmax(largest, one->resident_bytes);
    }
    free(family.members);
    if (!census->keeper && !census->has_begun)
        census->before = total;
    census->has_begun = true;
    add_counts(&total, &census->before, -1);
    struct process_counts seen = census->evicted;
    for (size_t i = 0; i < census->run->process_count; i++) {
        const struct process_counts counts = counts_in_run(&census->known[i]);
        add_counts(&seen, &counts, 1);
    }
    raise_counts(&total, &seen);
    raise_counts(&total, &census->exited);
    *tick = next_tick(census, seconds, &total);
    tick->resident_bytes = resident;
    tick->peak_bytes = fmax(tick->peak_bytes, largest);
    share_out(census, &total);
    if (census->keeper && root_lives)
        look_for_bystander(census, tick);
    else if (census->keeper)
        census->run->processes[0].end_seconds = seconds;
    census->took_seconds = seconds_since(start_ns);
    return root_lives && (root.state != 'Z' || root.threads > 1);
}

double census_interval(const struct census *census, double seconds)
{
    const double wanted = fmin(fmax(seconds / TICKS_TO_DOUBLE, INTERVAL_LEAST), INTERVAL_MOST);
    /* A census that lost its CPU must not cost a short run all its ticks. */
    return fmax(wanted,
                fmin(CENSUS_ONE_PART_IN * census->took_seconds, INTERVAL_LEAST + seconds / 4));
}

void census_free(struct census *census)
{
    free(census->known);
}
