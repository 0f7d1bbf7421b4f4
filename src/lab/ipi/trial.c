/* One trial of the ipi experiment: a sender, busy and sleeping threads, and perhaps a bystander. */
#include "base/bare/clock.h"
#include "base/bare/random.h"
#include "base/record.h"
#include "engine/statistics.h"
#include "lab/ipi/ipi.h"
#include "lab/measure/callers.h"
#include "lab/measure/measure.h"
#include "sys/bare/region.h"
#include "sys/counters.h"
#include "sys/cpus.h"
#include "sys/team.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAIRS_MOST = 64, WORK_STEPS = 256 };
#define SLICE_SECONDS 0.002

/* Shared with the unrelated process, when that is the bystander. */
struct bystander {
    _Alignas(CACHE_SPAN) _Atomic uint64_t work_done;
    uint64_t state;
};

/* What the busy threads spin on is kept off the sender's cache lines. */
struct scene { // NOLINT(clang-analyzer-optin.performance.Padding)
    const struct ipi_method *method;
    struct ipi_targets targets;
    pthread_t *threads;
    double seconds;
    struct bystander *bystander;
    size_t bystanding_member; /* 0 if no thread of this process is one. */
    void (*send)(struct scene *scene);
    json_t *sample;
    int refusal;
    sem_t wake;
    _Alignas(CACHE_SPAN) atomic_size_t present;
    atomic_bool over;
};

static void stand_by(struct bystander *bystander, const atomic_bool *over)
{
    for (uint64_t state = 1; !atomic_load_explicit(over, memory_order_relaxed);) {
        for (int step = 0; step < WORK_STEPS; step++)
            state ^= random_next(&state);
        bystander->state = state;
        atomic_store_explicit(&bystander->work_done, bystander->work_done + 1,
                              memory_order_relaxed);
    }
}

static void take_part(void *context, size_t member)
{
    struct scene *scene = context;
    if (member == 0) {
        while (scene->present < scene->targets.thread_count)
            sched_yield();
        clock_sleep(0.002); /* For the sleepers to fall asleep. */
        scene->send(scene);
        scene->over = true;
        for (size_t i = scene->targets.busy; i < scene->targets.thread_count; i++)
            sem_post(&scene->wake);
        return;
    }
    scene->threads[member - 1] = pthread_self();
    scene->present++;
    if (member > scene->targets.busy)
        while (sem_wait(&scene->wake) != 0)
            continue;
    else if (member == scene->bystanding_member)
        stand_by(scene->bystander, &scene->over);
    else
        while (!atomic_load_explicit(&scene->over, memory_order_relaxed))
            continue;
}

/* What passed while operations were under way; preparing them is left out. */
struct ipi_counts {
    double operations, seconds, work;
};

static void run_batch(struct scene *scene, struct ipi_counts *tally)
{
    const struct ipi_method *method = scene->method;
    int refusal = method->prepare ? method->prepare(&scene->targets) : 0;
    /* Among more threads than CPUs one signal can take a whole time slice. */
    const size_t count = scene->targets.crowded && !method->prepare ? 8 : IPI_BATCH;
    const uint64_t work = scene->bystander->work_done;
    const int64_t start = clock_ns();
    for (size_t i = 0; !refusal && i < count; i++)
        refusal = method->operate(&scene->targets, i);
    tally->seconds += seconds_since(start);
    tally->work += (double)(scene->bystander->work_done - work);
    tally->operations += (double)count;
    scene->refusal = refusal;
}

static struct ipi_counts operate_for(struct scene *scene, double seconds)
{
    struct ipi_counts tally = {0};
    for (const int64_t start = clock_ns();
         !scene->refusal && (tally.operations == 0 || seconds_since(start) < seconds);)
        run_batch(scene, &tally);
    return tally;
}

/* The counts are system-wide, so further digits would be other programs'. */
static double per_operation(double interrupts, const struct ipi_counts *tally)
{
    return round(1000 * interrupts / tally->operations) / 1000;
}

static void time_operations(struct scene *scene)
{
    /* With the threads running: a global barrier misses a CPU that the kernel has not noted yet. */
    scene->refusal = scene->method->enrol ? scene->method->enrol() : 0;
    operate_for(scene, SLICE_SECONDS);
    const size_t answers = ipi_answers();
    const struct interrupts before = interrupts_read();
    const struct ipi_counts tally = operate_for(scene, scene->seconds);
    const struct interrupts after = interrupts_read();
    const double sent = counter_change(before.call, after.call) +
                        fmax(0, counter_change(before.reschedule, after.reschedule));
    record_set_real(scene->sample, "us", tally.seconds * 1e6 / tally.operations);
    record_set_real(scene->sample, "operations", tally.operations);
    record_set_real(scene->sample, "ipis", per_operation(sent, &tally));
    record_set_real(scene->sample, "tlb_ipis",
                    per_operation(counter_change(before.tlb, after.tlb), &tally));
    if (strcmp(scene->method->name, "signal") == 0)
        record_set_real(scene->sample, "answers",
                        (double)(ipi_answers() - answers) / tally.operations);
}

/* The sender stays as busy as when it operates, so that a shared CPU or core is the same in both.
 */
static struct ipi_counts spin_for(const struct scene *scene, double seconds)
{
    const uint64_t work = scene->bystander->work_done;
    const int64_t start = clock_ns();
    while (seconds_since(start) < seconds)
        continue;
    return (struct ipi_counts){.seconds = seconds_since(start),
                               .work = (double)(scene->bystander->work_done - work)};
}

static double bystander_slowdown(struct scene *scene)
{
    double ratios[PAIRS_MOST];
    size_t count = 0;
    const size_t pairs = (size_t)fmin(PAIRS_MOST, fmax(8, scene->seconds / (2 * SLICE_SECONDS)));
    for (size_t pair = 0; pair < pairs; pair++) {
        struct ipi_counts quiet =
            pair % 2 ? spin_for(scene, SLICE_SECONDS) : (struct ipi_counts){0};
        const struct ipi_counts disturbed = operate_for(scene, SLICE_SECONDS);
        quiet = pair % 2 ? quiet : spin_for(scene, SLICE_SECONDS);
        if (quiet.work > 0 && disturbed.work > 0)
            ratios[count++] = quiet.work / quiet.seconds / (disturbed.work / disturbed.seconds);
    }
    return 2 * count > pairs ? median(ratios, count) : (double)NAN;
}

static void send_within(struct scene *scene)
{
    time_operations(scene);
    if (scene->bystanding_member)
        record_set_real(scene->sample, "bystander_slowdown", bystander_slowdown(scene));
}

static void send_beside_unrelated(struct scene *scene)
{
    record_set_real(scene->sample, "unrelated_slowdown", bystander_slowdown(scene));
}

static bool play(struct scene *scene, size_t busy, size_t sleeping, void (*send)(struct scene *),
                 struct error *error)
{
    const cpu_set_t allowed = cpus_allowed();
    const size_t others = cpus_usable() - 1;
    size_t *cpus = heap_array(busy, sizeof *cpus);
    for (size_t i = 0; i < busy; i++)
        cpus[i] = cpus_nth(&allowed, i + 1);
    scene->threads = heap_array(busy + sleeping, sizeof *scene->threads);
    scene->targets.threads = scene->threads;
    scene->targets.thread_count = busy + sleeping;
    scene->targets.busy = busy;
    scene->targets.cpus = cpus;
    scene->targets.cpu_count = busy < others ? busy : others;
    scene->targets.crowded = busy + sleeping > others && strcmp(scene->method->name, "signal") == 0;
    scene->send = send;
    scene->present = 0;
    scene->over = false;
    const bool played = team_run(1 + busy + sleeping, true, take_part, scene, error);
    free(scene->threads);
    free(cpus);
    return played &&
           (!scene->refusal || UNSUPPORTED(error, "the kernel refused %s: %s", scene->method->name,
                                           strerror(scene->refusal)));
}

/* Forked before this process registers for any barrier, which a child would inherit. */
static pid_t start_unrelated(struct bystander *bystander, size_t busy)
{
    const pid_t child = fork();
    if (child == 0) {
        const cpu_set_t allowed = cpus_allowed();
        cpus_pin(cpus_nth(&allowed, busy));
        raise(SIGSTOP);
        static atomic_bool never;
        stand_by(bystander, &never);
    }
    if (child > 0)
        waitpid(child, NULL, WUNTRACED);
    return child;
}

static bool measure(struct scene *scene, const struct trial *trial, struct error *error)
{
    const size_t busy = record_count(trial->axes, "busy");
    const size_t sleeping = record_count(trial->axes, "sleeping");
    /* A bystander that has to share its CPU would measure the scheduler. */
    const bool watched = trial->settings.bystander && busy && busy < cpus_usable();
    const pid_t unrelated = watched ? start_unrelated(scene->bystander, busy) : 0;
    if (unrelated < 0)
        return FAIL(error, "cannot start the unrelated process: %s", strerror(errno));
    record_set_flag(scene->sample, "own_cpus", busy < cpus_usable());
    /* Each bystander takes the place of the last busy thread. */
    scene->bystanding_member = watched ? busy : 0;
    bool measured = play(scene, busy, sleeping, send_within, error);
    if (watched) {
        scene->bystanding_member = 0;
        kill(unrelated, SIGCONT);
        measured = measured && play(scene, busy - 1, sleeping, send_beside_unrelated, error);
        kill(unrelated, SIGKILL);
        waitpid(unrelated, NULL, 0);
    }
    return measured;
}

bool ipi_run(const struct trial *trial, json_t *sample, struct error *error)
{
    /* With room at both ends, so that nothing else is mapped into the hole that munmap leaves. */
    const size_t bytes = (IPI_BATCH + 2) * page_size();
    struct scene scene = {
        .method = ipi_method_find(record_text(trial->axes, "method")),
        .targets.threshold = record_count(trial->axes, "threshold"),
        .seconds = trial->settings.seconds,
        .bystander = mmap(NULL, sizeof(struct bystander), PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .sample = sample,
    };
    char *space = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED || scene.bystander == MAP_FAILED)
        return FAIL(error, "cannot map pages: %s", strerror(errno));
    scene.targets.pages = space + page_size();
    sem_init(&scene.wake, 0, 0);
    return surroundings_apply(trial->axes, sample, error) && measure(&scene, trial, error);
}
