#include "program/record/record.h"

#include "base/bare/clock.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "child/relay.h"
#include "inside/shared/variables.h"
#include "program/run/run.h"
#include "program/trace/tracing.h"
#include "sys/rank.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Fewer bytes are not worth the price of huge pages, nor fewer programs that of preloading. */
#define HUGE_PRICED_BYTES 0x1p26
enum { PRELOADING_PRICED_PROGRAMS = 16, SAVING_ONE_PART_IN = 100 };

bool listener_open(struct listener *listener, uint64_t measured_bytes, json_t *variables,
                   struct error *error)
{
    if (!filter_trial(variables, error))
        return FAIL(error, "cannot trace here: %s", error->message);
    struct call_ledger *ledger =
        sharing_create(LEDGER_VARIABLE, sizeof *ledger, LEDGER_MAGIC, variables, error);
    struct site_ledger *sites =
        ledger ? sharing_create(SITES_VARIABLE, sizeof *sites, SITES_MAGIC, variables, error)
               : NULL;
    if (!sites)
        return false;
    *listener = (struct listener){.ledger = ledger, .sites = sites, .opened = time(NULL)};
    /* Julia then keeps the images that its lines are read from. */
    if (!getenv("ENABLE_GDBLISTENER"))
        environment_set(variables, "ENABLE_GDBLISTENER", "1");
    ledger->measured_bytes = measured_bytes;
    ledger->start_ns = clock_ns();
    return environment_preload_module(variables, SITES_LIBRARY, error) &&
           environment_preload_module(variables, PRELOAD_LIBRARY, error);
}

/* Why something may be missing from the ledgers, or NULL. The caller frees it. */
static char *unobserved(const struct call_ledger *ledger)
{
    char *missed = sharing_missed(&ledger->program_counts);
    if (missed)
        return missed;
    const struct unhooked_routine unhooked = ledger->unhooked;
    const unsigned library = unhooked.library;
    const enum unhooked why = unhooked.why;
    if (why == HOOKED)
        return NULL;
    const bool named = library && library <= LEDGER_LIBRARIES;
    return text_format("calls into %.*s may be missing, because %s", LEDGER_PATH_MOST,
                       named ? ledger->libraries[library - 1].path : "a library",
                       unhooked_reason(why));
}

/* Until the program has ended, only the recording thread uses any but the last members. */
struct recording {
    struct profile *profile;
    struct profile_file *file;
    struct traced_run *run;
    const struct listener *listener;
    struct site_reader *sites;
    struct census census;
    int64_t start_ns;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    struct rusage reaped;
    atomic_bool has_ended;
};

static void begin(struct recording *recording)
{
    struct profile *profile = recording->profile;
    struct traced_run *run = profile_add_run(profile, record_get(profile->header, "machine"));
    const struct job_place place = job_place();
    run->rank = place.rank ? strtod(place.rank, NULL) : (double)NAN;
    run->ranks = place.rank && place.size ? (double)place.size : (double)NAN;
    run->job = profile_text(profile, place.name);
    run->launcher = profile_text(profile, place.launcher);
    run->under_fix = program_is_under_fix();
    recording->run = run;
    recording->sites = site_reader_new(profile, run, recording->listener);
}

/* Prices are measured while the program runs only until there are any, and with little memory. */
static void describe(const struct recording *recording)
{
    struct traced_run *run = recording->run;
    const struct call_ledger *ledger = recording->listener->ledger;
    const struct traced_shape **shapes = shapes_from_ledger(recording->profile, run, ledger);
    site_reader_describe(recording->sites, shapes);
    free(shapes);
    run->programs = (double)ledger->program_counts.loaded;
    char *missed = unobserved(ledger);
    run->unobserved = profile_text(recording->profile, missed);
    free(missed);
    const double seconds = run->ended ? run_last_tick(run)->seconds : 0;
    if (run->ended || isnan(run->small_seconds_per_gib))
        price_small_pages(run, seconds);
    if ((run->ended || isnan(run->huge_seconds_per_gib)) &&
        site_reader_bytes(recording->sites) > HUGE_PRICED_BYTES)
        price_huge_pages(run, seconds);
    if (run->ended && calls_read_with_threads(run))
        price_reads(run);
    run->yield_seconds = (double)recording->listener->sites->yields * price_of_yield();
}

static void add_tick(struct recording *recording, double seconds, const struct rusage *reaped)
{
    struct traced_run *run = recording->run;
    struct tick tick;
    site_reader_poll(recording->sites, recording->start_ns, run->ended);
    const struct site_ledger *ledger = recording->listener->sites;
    recording->census.exited =
        (struct process_counts){.faults = (double)ledger->exited_faults,
                                .user_seconds = (double)ledger->exited_user_us / 1e6,
                                .system_seconds = (double)ledger->exited_system_us / 1e6};
    census_take(&recording->census, seconds, reaped, &tick);
    run_add_tick(run, tick);
    run_thin(run);
}

/* Also ends early for a question. False once the program has ended. */
static bool await_tick(struct recording *recording, double seconds, struct rusage *reaped)
{
    struct site_ledger *ledger = recording->listener->sites;
    const uint32_t wakings = ledger->wakings;
    const struct timespec pause = timespec_of(seconds);
    if (!recording->has_ended && !questions_take(ledger, (uint32_t[LEDGER_QUESTIONS]){0}))
        syscall(SYS_futex, &ledger->wakings, LEDGER_WAIT, wakings, &pause, NULL, 0);
    pthread_mutex_lock(&recording->lock);
    *reaped = recording->reaped;
    pthread_mutex_unlock(&recording->lock);
    return !recording->has_ended;
}

/* In a thread, since naming frames or a slow file system must not hold up the program's signals. */
static void *record_ticks(void *context)
{
    struct recording *recording = context;
    struct rusage reaped;
    struct site_ledger *ledger = recording->listener->sites;
    double saving_due = 1;
    for (double seconds = 0;
         await_tick(recording, census_interval(&recording->census, seconds), &reaped);) {
        seconds = seconds_since(recording->start_ns);
        uint32_t questions[LEDGER_QUESTIONS];
        const bool is_asked = questions_take(ledger, questions);
        const bool saves = recording->file && seconds >= saving_due;
        add_tick(recording, seconds, &reaped);
        if (is_asked || saves)
            describe(recording);
        if (is_asked)
            questions_answer(ledger, questions, recording->sites, recording->profile);
        if (!saves)
            continue;
        profile_file_update(recording->file, recording->profile);
        const double took = seconds_since(recording->start_ns) - seconds;
        saving_due = seconds + fmin(fmax(1, SAVING_ONE_PART_IN * took), 3 + took);
    }
    ledger->is_answering = false;
    return NULL;
}

static void note_start(void *context, pid_t child, pid_t helper, int64_t start_ns)
{
    struct recording *recording = context;
    recording->start_ns = start_ns;
    recording->census = (struct census){.run = recording->run,
                                        .profile = recording->profile,
                                        .root = child,
                                        .keeper = getpid(),
                                        .ignored = helper};
    recording->has_thread = pthread_create(&recording->thread, NULL, record_ticks, recording) == 0;
    recording->listener->sites->is_answering = recording->has_thread;
}

static void note_reaped(void *context, const struct rusage *usage)
{
    struct recording *recording = context;
    struct rusage *sum = &recording->reaped;
    pthread_mutex_lock(&recording->lock);
    timeradd(&sum->ru_utime, &usage->ru_utime, &sum->ru_utime);
    timeradd(&sum->ru_stime, &usage->ru_stime, &sum->ru_stime);
    sum->ru_minflt += usage->ru_minflt;
    sum->ru_majflt += usage->ru_majflt;
    sum->ru_maxrss = usage->ru_maxrss > sum->ru_maxrss ? usage->ru_maxrss : sum->ru_maxrss;
    pthread_mutex_unlock(&recording->lock);
}

static void stop_ticks(struct recording *recording)
{
    recording->has_ended = true;
    ledger_wake(recording->listener->sites);
    if (recording->has_thread)
        pthread_join(recording->thread, NULL);
}

static void finish(struct recording *recording, const struct ending *ending,
                   const json_t *variables)
{
    struct traced_run *run = recording->run;
    run->ended = true;
    char *failure = ending->wait_status ? child_failure_text(ending->wait_status) : NULL;
    run->failure = profile_text(recording->profile, failure);
    free(failure);
    add_tick(recording,
             fmax(ending->seconds, run->tick_count ? run_last_tick(run)->seconds + 1e-6 : 0),
             &recording->reaped);
    describe(recording);
    if (run->programs >= PRELOADING_PRICED_PROGRAMS)
        run->own_faults = run->programs * price_of_preloading(variables);
}

bool record_program(struct profile *profile, struct profile_file *file, char *const *words,
                    uint64_t measured_bytes, struct ending *ending, struct error *error)
{
    struct listener listener;
    json_t *variables = json_object();
    if (!listener_open(&listener, measured_bytes, variables, error)) {
        json_decref(variables);
        return false;
    }
    struct recording recording = {
        .profile = profile, .file = file, .listener = &listener, .lock = PTHREAD_MUTEX_INITIALIZER};
    listener.sites->is_answering = true;
    listener.sites->sees_all = record_is(record_get(profile->header, "settings"), "sample", "no");
    begin(&recording);
    const bool ran =
        relay_run(&(struct child){"the program", words, variables},
                  &(struct relay_observer){note_start, note_reaped, &recording}, ending, error);
    stop_ticks(&recording);
    if (ran && !ending->exec_errno)
        finish(&recording, ending, variables);
    else
        profile_drop_last_run(profile);
    free(recording.sites);
    census_free(&recording.census);
    json_decref(variables);
    return ran;
}

void record_ended(struct profile *profile, const struct listener *listener, const json_t *sample)
{
    struct recording recording = {.profile = profile, .listener = listener};
    begin(&recording);
    recording.run->ended = true;
    site_reader_poll(recording.sites, listener->ledger->start_ns, true);
    run_add_tick(recording.run, tick_of_sample(sample));
    describe(&recording);
    free(recording.sites);
}
