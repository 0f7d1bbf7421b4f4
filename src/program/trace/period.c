#include "program/trace/period.h"

#include "base/record.h"

#include <stdlib.h>

enum { SLICES_MOST = 32, HALVINGS = 12 };

static double between(double first, double second, double part)
{
    return part >= 1 ? second : first + part * (second - first);
}

static struct tick tick_at(const struct traced_run *run, double seconds)
{
    if (seconds <= 0)
        return (struct tick){0};
    size_t place = 0;
    for (size_t high = run->tick_count - 1; place < high;) {
        const size_t middle = (place + high) / 2;
        if (run->ticks[middle].seconds < seconds)
            place = middle + 1;
        else
            high = middle;
    }
    const struct tick before = place ? run->ticks[place - 1] : (struct tick){0};
    struct tick tick = run->ticks[place];
    const double part = (seconds - before.seconds) / (tick.seconds - before.seconds);
    tick.seconds = between(before.seconds, tick.seconds, part);
    tick.faults = between(before.faults, tick.faults, part);
    tick.major_faults = between(before.major_faults, tick.major_faults, part);
    tick.user_seconds = between(before.user_seconds, tick.user_seconds, part);
    tick.system_seconds = between(before.system_seconds, tick.system_seconds, part);
    tick.busy_seconds = between(before.busy_seconds, tick.busy_seconds, part);
    tick.file_seconds = between(before.file_seconds, tick.file_seconds, part);
    /* A tick finds nothing resident while the program exits, or after that. */
    while (part <= 1 && tick.resident_bytes == 0 && place)
        tick.resident_bytes = run->ticks[--place].resident_bytes;
    return tick;
}

static struct tick region_counts(const struct traced_region *region)
{
    if (!region)
        return (struct tick){0};
    const double busy = fmin(region->seconds, region->user_seconds + region->system_seconds);
    return (struct tick){.seconds = region->seconds,
                         .faults = region->faults,
                         .major_faults = region->major_faults,
                         .user_seconds = region->user_seconds,
                         .system_seconds = region->system_seconds,
                         .busy_seconds = busy,
                         .file_seconds = fmin(region->seconds - busy,
                                              region->major_faults * MAJOR_FAULT_SECONDS_MOST)};
}

struct tick period_counts(const struct traced_run *run, struct period period)
{
    if (period.region)
        return region_counts(run_region(run, period.region));
    const struct tick before = tick_at(run, period.from);
    struct tick counts = tick_at(run, period.to);
    counts.seconds -= before.seconds;
    counts.faults = round(counts.faults - before.faults);
    counts.major_faults = round(counts.major_faults - before.major_faults);
    counts.user_seconds -= before.user_seconds;
    counts.system_seconds -= before.system_seconds;
    counts.busy_seconds -= before.busy_seconds;
    counts.file_seconds -= before.file_seconds;
    return counts;
}

static double share_within(const struct traced_run *run, struct period whole, struct period period)
{
    if (whole.to <= period.from || whole.from > period.to)
        return 0;
    if (whole.from >= period.from && whole.to <= period.to)
        return 1;
    const struct tick all = period_counts(run, whole);
    const struct tick part = period_counts(
        run, (struct period){fmax(whole.from, period.from), fmin(whole.to, period.to), NULL});
    return fmin(1, fmax(0, all.faults > 0 ? part.faults / all.faults : part.seconds / all.seconds));
}

double period_share(const struct traced_run *run, struct period period)
{
    if (period.region)
        return fmin(1, period_counts(run, period).faults / fmax(1, run_last_tick(run)->faults));
    return share_within(run, (struct period){0, run_last_tick(run)->seconds, NULL}, period);
}

static double share_of(const struct traced_run *run, const struct burst *burst,
                       struct period period)
{
    return share_within(run, (struct period){burst->from, burst->to, NULL}, period);
}

struct burst *period_bursts(const struct traced_run *run, struct period period)
{
    struct burst *sums = heap_array(run->sample_count, sizeof *sums);
    const struct traced_region *region = period.region ? run_region(run, period.region) : NULL;
    for (size_t i = 0; region && i < region->burst_count; i++)
        burst_add(&sums[region->bursts[i].sample], &region->bursts[i], 1);
    for (size_t i = 0; !period.region && i < run->burst_count; i++)
        burst_add(&sums[run->bursts[i].sample], &run->bursts[i],
                  share_of(run, &run->bursts[i], period));
    return sums;
}

static struct burst sum_of_bursts(const struct traced_run *run, struct period period)
{
    struct burst sum = {0};
    for (size_t i = 0; i < run->burst_count; i++) {
        const double share = share_of(run, &run->bursts[i], period);
        if (share > 0)
            burst_add(&sum, &run->bursts[i], share);
    }
    return sum;
}

bool run_is_timed(const struct traced_run *run)
{
    return !isnan(run_last_tick(run)->busy_seconds);
}

static double first_touches_by(const struct traced_run *run, double seconds)
{
    const struct burst sum = sum_of_bursts(run, (struct period){0, seconds, NULL});
    return sum.faulted_bytes - sum.refaulted_bytes;
}

double run_touched_by(const struct traced_run *run, double share)
{
    struct period bounds = {0, run_last_tick(run)->seconds, NULL};
    const double wanted = share * first_touches_by(run, bounds.to);
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (bounds.from + bounds.to) / 2;
        *(first_touches_by(run, middle) < wanted ? &bounds.from : &bounds.to) = middle;
    }
    return bounds.to;
}

static json_t *slice_record(const struct profile *profile, struct period slice)
{
    struct tick sum = {0};
    struct burst bytes = {0};
    for (size_t i = 0; i < profile->run_count; i++) {
        const struct tick counts = period_counts(profile->runs[i], slice);
        const struct burst more = sum_of_bursts(profile->runs[i], slice);
        sum.busy_seconds += counts.busy_seconds;
        sum.faults += counts.faults;
        sum.major_faults += counts.major_faults;
        sum.resident_bytes += counts.resident_bytes;
        burst_add(&bytes, &more, 1);
    }
    json_t *record = json_object();
    record_set_real(record, "from_seconds", slice.from);
    record_set_real(record, "to_seconds", slice.to);
    record_set_real(record, "busy_seconds", sum.busy_seconds);
    record_set_real(record, "faults", sum.faults);
    record_set_real(record, "major_faults", sum.major_faults);
    record_set_real(record, "faulted_bytes", round(bytes.faulted_bytes));
    record_set_real(record, "refaulted_bytes", round(bytes.refaulted_bytes));
    record_set_real(record, "resident_bytes", sum.resident_bytes);
    return record;
}

json_t *timeline_of(const struct profile *profile, struct period period)
{
    json_t *slices = json_array();
    double end = 0;
    size_t count = 0;
    for (size_t i = 0; i < profile->run_count; i++) {
        const struct traced_run *run = profile->runs[i];
        if (!run_is_timed(run) || period.region)
            return slices;
        end = fmax(end, fmin(period.to, run_last_tick(run)->seconds));
        count = run->tick_count > count ? run->tick_count : count;
    }
    count = count < SLICES_MOST ? count : SLICES_MOST;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            slices,
            slice_record(profile,
                         (struct period){between(period.from, end, (double)i / (double)count),
                                         between(period.from, end, (double)(i + 1) / (double)count),
                                         NULL}));
    return slices;
}
