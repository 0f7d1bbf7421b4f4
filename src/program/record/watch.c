#include "program/record/record.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "child/supervisor.h"
#include "sys/files.h"

#include <math.h>
#include <stdlib.h>

/* No kernel clears a huge page faster than this. */
#define CLEARED_BYTES_PER_SECOND_MOST 50e9

/* The kernel counts these only for the whole system. */
static double huge_faults_of_all(void)
{
    char *text = sys_read("/proc/vmstat");
    const double count = field_number(text, "thp_fault_alloc");
    free(text);
    return fmax(0, count);
}

struct watch_totals {
    double huge_faults, huge_bytes, bytes, refaulted_bytes;
    double first_resident, most_resident;
};

/* What has faulted, and has not added to the peak of memory, has been given back in between. */
static void add_burst(struct traced_run *run, const struct tick *tick, struct watch_totals *totals)
{
    const struct tick last = run->tick_count ? *run_last_tick(run) : (struct tick){0};
    const double faults = tick->faults - tick->major_faults - last.faults + last.major_faults;
    const double of_all = huge_faults_of_all();
    const double huge_page = fmax(run->page_bytes, run->thp_bytes);
    const double huge = fmin(fmin(faults, of_all - totals->huge_faults),
                             (tick->system_seconds - last.system_seconds) *
                                 CLEARED_BYTES_PER_SECOND_MOST / huge_page);
    const double bytes = (faults - huge) * run->page_bytes + huge * huge_page;
    totals->huge_faults = of_all;
    totals->huge_bytes += huge * huge_page;
    totals->bytes += bytes;
    totals->most_resident = fmax(totals->most_resident, tick->resident_bytes);
    const double growth = totals->most_resident - totals->first_resident;
    const double refaulted = fmin(bytes, fmax(0, totals->bytes - growth - totals->refaulted_bytes));
    totals->refaulted_bytes += refaulted;
    run->samples[0].huge_share = totals->huge_bytes / totals->bytes;
    APPEND(
        run, burst,
        (struct burst){
            .from = last.seconds, .to = NAN, .faulted_bytes = bytes, .refaulted_bytes = refaulted});
}

static struct traced_run *add_run(struct profile *profile)
{
    struct traced_run *run = profile_add_run(profile, record_get(profile->header, "machine"));
    run->watched = true;
    APPEND(run, sample,
           (struct stack_sample){.stack = profile_stack_of(profile, NULL),
                                 .kind = profile_text(profile, "unknown"),
                                 .callee = "",
                                 .bytes_min = NAN,
                                 .bytes_max = NAN,
                                 .faulting_threads = NAN,
                                 .faults_per_page = NAN});
    return run;
}

bool record_process(struct profile *profile, struct profile_file *file, pid_t process,
                    double seconds_most, struct error *error)
{
    static const struct rusage nothing;
    struct traced_run *run = add_run(profile);
    price_small_pages(run, seconds_most);
    price_huge_pages(run, 0);
    struct census census = {.run = run, .profile = profile, .root = process};
    record_give(profile->header, "program", process_words(process));
    interrupts_defer();
    const int64_t start_ns = clock_ns();
    struct tick tick;
    const bool found = census_take(&census, 0, &nothing, &tick);
    struct watch_totals totals = {.huge_faults = huge_faults_of_all(),
                                  .first_resident = tick.resident_bytes,
                                  .most_resident = tick.resident_bytes};
    for (double saving_due = 1; found && !run->ended;) {
        clock_sleep(fmin(census_interval(&census, tick.seconds), seconds_most - tick.seconds));
        run->ended = !census_take(&census, seconds_since(start_ns), &nothing, &tick) ||
                     tick.seconds >= seconds_most || interrupt_received();
        add_burst(run, &tick, &totals);
        run_add_tick(run, tick);
        run_thin(run);
        if (file && tick.seconds >= saving_due) {
            profile_file_update(file, profile);
            saving_due = tick.seconds + 1;
        }
    }
    census_free(&census);
    if (!found)
        profile_drop_last_run(profile);
    return found || FAIL(error, "--pid: /proc shows no running process %ld", (long)process);
}
