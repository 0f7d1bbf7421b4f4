/* A profile of a very long run stays bounded, in memory and in its file, and loses no count. */
#include "../tap.h"
#include "cmd/profiles.h"
#include "program/profile/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SAMPLES = 400, BUSY_SAMPLES = 20, DAY = 86400, BYTES = 4096 };

static double faulted_bytes(const struct traced_run *run, struct period period)
{
    struct burst *sums = period_bursts(run, period);
    double bytes = 0;
    for (size_t i = 0; i < run->sample_count; i++)
        bytes += sums[i].faulted_bytes;
    free(sums);
    return bytes;
}

static struct traced_run *add_run(struct profile *profile)
{
    struct traced_run *run = profile_add_run(profile, NULL);
    struct stack_sample sample = {.stack = profile_stack_of(profile, NULL)};
    fields_read(sample_fields, &sample, NULL, profile);
    for (size_t i = 0; i < SAMPLES; i++)
        APPEND(run, sample, sample);
    return run;
}

/* In each second, some of the samples fault a page each. */
static void add_second(struct traced_run *run, size_t second)
{
    for (size_t i = 0; i < BUSY_SAMPLES; i++)
        APPEND(run, burst,
               (struct burst){.sample = (second * BUSY_SAMPLES + i) % SAMPLES,
                              .from = (double)second - 1,
                              .to = NAN,
                              .faulted_bytes = BYTES});
    run_add_tick(run,
                 (struct tick){.seconds = (double)second, .faults = (double)second * BUSY_SAMPLES});
    run_thin(run);
}

int main(void)
{
    char path[] = "profile-XXXXXX";
    close(mkstemp(path));
    struct error error;
    struct profile *profile = profile_new(json_pack("{s{} s{}}", "machine", "settings"));
    struct traced_run *run = add_run(profile);
    struct profile_file *file = profile_file_open(path, true, &error);
    size_t most_bursts = 0;
    struct stat facts = {0};
    off_t most_bytes = 0;
    for (size_t second = 1; file && second <= 10 * (size_t)DAY; second++) {
        add_second(run, second);
        most_bursts = run->burst_count > most_bursts ? run->burst_count : most_bursts;
        if (second % DAY == 0 || second % DAY == DAY - 1) {
            profile_file_update(file, profile);
            most_bytes =
                stat(path, &facts) == 0 && facts.st_size > most_bytes ? facts.st_size : most_bytes;
        }
    }
    tap_check(most_bursts < 20000 && run->tick_count <= 128 && run->tick_count >= 16,
              "ten days keep a bounded number of ticks and bursts");
    tap_check(most_bytes > 0 && most_bytes < 2 << 20, "...and a bounded file");
    struct plan *plan = NULL;
    struct profile *saved = NULL;
    const double daily = (double)DAY * BUSY_SAMPLES * BYTES;
    if (tap_check(saved_file_read(path, &plan, &saved, &error) && saved->is_cut,
                  "that file opens before it is complete")) {
        tap_check(faulted_bytes(saved->runs[0], WHOLE_RUN) == 10 * daily, "...with every byte");
        tap_check(
            fabs(faulted_bytes(saved->runs[0], (struct period){3 * DAY, 4 * DAY, NULL}) / daily -
                 1) < 1e-3,
            "...each on its day");
    }
    profile_file_close(file, NULL, &error);
    profile_free(saved);
    profile_free(profile);
    unlink(path);
    return tap_done();
}
