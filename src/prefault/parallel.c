#include "prefault/prefault.h"

#include "sys/bare/mapping.h"
#include "sys/bare/residency.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { HELPERS_MOST = 63 };

/* Threads take whole huge pages, so that no two race, whatever the page size turns out to be. */
struct job {
    const struct region *region;
    char *first;
    size_t unit, units;
    bool collapses;
    atomic_size_t claimed;
    atomic_int refusal;
};

static void fault_unit(struct job *job, char *from, char *to)
{
    const struct region *region = job->region;
    /* The kernel passes over a range that has no page at all. It heeds MADV_NOHUGEPAGE. */
    if (job->collapses && from >= region->base && to <= region->base + region_extent(region) &&
        populate_pages(from, from + page_size()) == 0)
        madvise(from, job->unit, MADV_COLLAPSE);
    struct page_run run = {
        .next_line = from > region->base ? (size_t)(from - region->base) / region->stride : 0};
    while (region_next_run(region, &run) && run.start < to) {
        char *start = run.start > from ? run.start : from;
        char *end = run.end < to ? run.end : to;
        const int refusal = start < end ? populate_pages(start, end) : 0;
        if (refusal == ENOSYS)
            touch_pages(start, end);
        else if (refusal)
            job->refusal = refusal;
    }
}

static void *fault_units(void *argument)
{
    struct job *job = argument;
    for (size_t unit; !job->refusal && (unit = job->claimed++) < job->units;)
        fault_unit(job, job->first + unit * job->unit, job->first + (unit + 1) * job->unit);
    return NULL;
}

static cpu_set_t given_cpus;

void prefault_note_cpus(void)
{
    sched_getaffinity(0, sizeof given_cpus, &given_cpus);
}

/* Spinning BLAS workers make the other CPUs look busy, so a helper would be put on this one. */
static bool choose_cpus(size_t threads, cpu_set_t *elsewhere)
{
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof *elsewhere, elsewhere) != 0)
        return false;
    if ((size_t)CPU_COUNT(elsewhere) < threads)
        CPU_OR(elsewhere, elsewhere, &given_cpus);
    CPU_CLR((size_t)here, elsewhere);
    return CPU_COUNT(elsewhere) > 0;
}

static int share_out(const struct region *region, size_t threads, bool collapses)
{
    struct job job = {.region = region,
                      .unit = huge_page_size() ? huge_page_size() : 512 * page_size(),
                      .collapses = collapses};
    job.first = align_down(region->base, job.unit);
    job.units =
        (size_t)(align_up(region->base + region_extent(region), job.unit) - job.first) / job.unit;

    cpu_set_t elsewhere;
    const bool steered = choose_cpus(threads, &elsewhere);

    /* The helpers must not receive the signals of a program that does not know of them. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t helpers[HELPERS_MOST];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifdef __GLIBC__
    if (steered)
        pthread_attr_setaffinity_np(&attributes, sizeof elsewhere, &elsewhere);
#else
    (void)steered;
#endif
    size_t started = 0;
    int refusal = 0;
    while (started + 1 < threads && started + 1 < job.units && started < HELPERS_MOST &&
           !(refusal = pthread_create(&helpers[started], &attributes, fault_units, &job)))
        started++;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    fault_units(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
    return refusal ? refusal : job.refusal;
}

static int fault_in_parallel(const struct region *region, size_t threads)
{
    return share_out(region, threads, false);
}

int prefault_in_huge_pages(const struct region *region, size_t threads)
{
    return share_out(region, threads, true);
}

const struct prefault prefault_parallel = {
    .name = "parallel", .keeps_contents = true, .apply = fault_in_parallel};

/* One page will do: a heap grows at its end, so if the middle is absent then about half is. */
static int fault_if_fresh(const struct region *region, size_t threads)
{
    return residency_of_page(region_middle(region)) == PAGE_ABSENT
               ? fault_in_parallel(region, threads)
               : 0;
}

const struct prefault prefault_guarded = {
    .name = "guarded", .keeps_contents = true, .apply = fault_if_fresh};
